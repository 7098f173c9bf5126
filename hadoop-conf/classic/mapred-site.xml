<?xml version="1.0"?>
<!-- Only the daemons' own settings belong here: a job must mean what it means under Hadoop's defaults. -->
<configuration>
  <property>
    <name>mapred.tasktracker.map.tasks.maximum</name>
    <value>2</value>
  </property>
  <property>
    <name>mapred.tasktracker.reduce.tasks.maximum</name>
    <value>2</value>
  </property>
  <!-- Report a finished task at once. -->
  <property>
    <name>mapreduce.tasktracker.outofband.heartbeat</name>
    <value>true</value>
  </property>
  <!-- A new task waits this long for the idle JVM that it replaces. -->
  <property>
    <name>mapred.tasktracker.tasks.sleeptime-before-sigkill</name>
    <value>0</value>
  </property>
</configuration>
