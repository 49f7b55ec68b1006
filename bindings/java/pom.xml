<?xml version="1.0" encoding="UTF-8"?>
<!-- Goes into the jar, so that `mvn install:install-file` knows its coordinates. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>hornbeam</groupId>
  <artifactId>hornbeam</artifactId>
  <version>@VERSION@</version>
</project>
