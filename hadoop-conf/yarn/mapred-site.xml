<?xml version="1.0"?>
<!-- Containers are sized for one small machine. -->
<configuration>
  <property>
    <name>mapreduce.framework.name</name>
    <value>yarn</value>
  </property>
  <property>
    <name>yarn.app.mapreduce.am.resource.mb</name>
    <value>1024</value>
  </property>
  <!-- Like the daemons, it has no loop hot enough to repay the optimising compiler. -->
  <property>
    <name>yarn.app.mapreduce.am.admin-command-opts</name>
    <value>-XX:TieredStopAtLevel=1</value>
  </property>
  <property>
    <name>mapreduce.map.memory.mb</name>
    <value>1024</value>
  </property>
  <property>
    <name>mapreduce.reduce.memory.mb</name>
    <value>1024</value>
  </property>
  <!-- Each wave of tasks waits for two of these heartbeats, and Hadoop's own client for one poll. -->
  <property>
    <name>yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms</name>
    <value>200</value>
  </property>
  <property>
    <name>mapreduce.client.progressmonitor.pollinterval</name>
    <value>200</value>
  </property>
  <property>
    <name>mapreduce.client.completion.pollinterval</name>
    <value>200</value>
  </property>
  <!-- There is no history server. Only a variable can make a value empty, which stops clients from waiting for one. -->
  <property>
    <name>mapreduce.jobhistory.address</name>
    <value>${env.MAPRED_HISTORY_ADDRESS:-}</value>
  </property>
  <!-- An ApplicationMaster builds a link from that address. With none, it would crash instead of stopping cleanly. -->
  <property>
    <name>yarn.app.mapreduce.am.admin.user.env</name>
    <value>MAPRED_HISTORY_ADDRESS=localhost:10020</value>
  </property>
</configuration>
