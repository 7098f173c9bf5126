<?xml version="1.0"?>
<!-- Each worker has room for an ApplicationMaster and four tasks. -->
<configuration>
  <property>
    <name>yarn.nodemanager.resource.memory-mb</name>
    <value>5120</value>
  </property>
  <property>
    <name>yarn.nodemanager.aux-services</name>
    <value>mapreduce_shuffle</value>
  </property>
  <!-- The JVM and Node both reserve far more address space than they use. -->
  <property>
    <name>yarn.nodemanager.vmem-check-enabled</name>
    <value>false</value>
  </property>
  <!-- A desktop disk is often over 90% full, which would mark the worker unhealthy. -->
  <property>
    <name>yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage</name>
    <value>99</value>
  </property>
  <property>
    <name>yarn.resourcemanager.connect.retry-interval.ms</name>
    <value>500</value>
  </property>
  <!-- A container is placed at a heartbeat, and a few workers can afford five a second. -->
  <property>
    <name>yarn.resourcemanager.nodemanagers.heartbeat-interval-ms</name>
    <value>200</value>
  </property>
</configuration>
