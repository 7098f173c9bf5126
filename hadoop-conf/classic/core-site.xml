<?xml version="1.0"?>
<!-- Addresses and folders are added when a cluster is set up. -->
<configuration>
  <!-- Without it, small IPC messages can wait 40 ms for an acknowledgement. -->
  <property>
    <name>ipc.client.tcpnodelay</name>
    <value>true</value>
  </property>
  <property>
    <name>ipc.server.tcpnodelay</name>
    <value>true</value>
  </property>
</configuration>
