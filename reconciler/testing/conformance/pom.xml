<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.fenceline</groupId>
    <artifactId>fenceline-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../../pom.xml</relativePath>
  </parent>

  <artifactId>fenceline-driver-conformance</artifactId>
  <name>Fenceline driver conformance suite</name>
  <description>The tests that every driver must pass.</description>

  <dependencies>
    <dependency>
      <groupId>io.fenceline</groupId>
      <artifactId>fenceline-driver-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>compile</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <scope>compile</scope>
    </dependency>
    <dependency>
      <groupId>com.networknt</groupId>
      <artifactId>json-schema-validator</artifactId>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>../../../schema</directory>
        <targetPath>io/fenceline/conformance</targetPath>
        <includes>
          <include>secret.schema.json</include>
        </includes>
      </resource>
    </resources>
  </build>
</project>
