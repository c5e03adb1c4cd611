<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.fenceline</groupId>
    <artifactId>fenceline-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>fenceline-stores</artifactId>
  <description>The store on etcd, the embedded store, and the node's journal.</description>

  <properties>
    <!-- These tests mostly wait, so three classes run at once. -->
    <forkCount>3</forkCount>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.fenceline</groupId>
      <artifactId>fenceline-engine</artifactId>
    </dependency>
    <dependency>
      <groupId>io.fenceline</groupId>
      <artifactId>fenceline-support</artifactId>
    </dependency>
    <dependency>
      <groupId>io.etcd</groupId>
      <artifactId>jetcd-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.xerial</groupId>
      <artifactId>sqlite-jdbc</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.guava</groupId>
      <artifactId>guava</artifactId>
    </dependency>
    <dependency>
      <groupId>io.fenceline</groupId>
      <artifactId>fenceline-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.fenceline</groupId>
      <artifactId>fenceline-sim</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- Repeats the etcd tests on the recent etcd that .ci/install unpacks. -->
    <profile>
      <id>recent-etcd</id>
      <activation>
        <property>
          <name>!test</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <execution>
                <id>recent-etcd</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <includes>**/stores/Etcd*Test.java</includes>
                  <reportNameSuffix>recent-etcd</reportNameSuffix>
                  <systemPropertyVariables>
                    <etcd.version>recent</etcd.version>
                  </systemPropertyVariables>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
