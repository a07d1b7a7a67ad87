<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS set up for images. The node loads this unless the environment names another profile.
     A best-effort camera needs it too: export FASTRTPS_DEFAULT_PROFILES_FILE=<this file>
     From Kilted on, the variable is FASTDDS_DEFAULT_PROFILES_FILE. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>roomy_shared_memory</transport_id>
      <type>SHM</type>
      <!-- The default, 0.5 MB, is less than one 640x480 frame. -->
      <segment_size>33554432</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>non_blocking_udp</transport_id>
      <type>UDPv4</type>
      <!-- A viewer on a slow link loses frames instead of stalling the publisher. -->
      <non_blocking_send>true</non_blocking_send>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>roomy_shared_memory</transport_id>
        <transport_id>non_blocking_udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
  <!-- A topic would otherwise keep buffers for the largest message that it ever carried. These
       two count only under RMW_FASTRTPS_USE_QOS_FROM_XML=1, which the node sets for itself. -->
  <data_writer profile_name="lean_writer" is_default_profile="true">
    <historyMemoryPolicy>DYNAMIC</historyMemoryPolicy>
    <qos><data_sharing><kind>OFF</kind></data_sharing></qos>
  </data_writer>
  <data_reader profile_name="lean_reader" is_default_profile="true">
    <historyMemoryPolicy>DYNAMIC</historyMemoryPolicy>
    <qos><data_sharing><kind>OFF</kind></data_sharing></qos>
  </data_reader>
</profiles>
