<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>com.example</groupId>
  <artifactId>example-pdu</artifactId>
  <version>1.0</version>

  <properties>
    <fenceline.version>0.1.0-SNAPSHOT</fenceline.version>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.fenceline</groupId>
      <artifactId>fenceline-driver-api</artifactId>
      <version>${fenceline.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.fenceline</groupId>
      <artifactId>fenceline-driver-conformance</artifactId>
      <version>${fenceline.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.5.1</version>
        <configuration>
          <archive>
            <manifestEntries>
              <!-- Driver.API_VERSION of the Fenceline above. An older node refuses this jar. -->
              <Fenceline-Driver-Api>2</Fenceline-Driver-Api>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.6</version>
      </plugin>
    </plugins>
  </build>
</project>
