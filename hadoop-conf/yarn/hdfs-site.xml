<?xml version="1.0"?>
<!-- Permissions are checked, as they are by default. -->
<configuration>
  <!-- Start without waiting for more DataNodes than there are. -->
  <property>
    <name>dfs.namenode.safemode.extension</name>
    <value>0</value>
  </property>
  <property>
    <name>dfs.heartbeat.interval</name>
    <value>1</value>
  </property>
</configuration>
