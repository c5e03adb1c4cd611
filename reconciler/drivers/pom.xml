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

  <artifactId>fenceline-drivers</artifactId>
  <description>The built-in drivers.</description>

  <properties>
    <!-- These tests mostly wait, so two classes run at once. -->
    <forkCount>2</forkCount>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.fenceline</groupId>
      <artifactId>fenceline-driver-api</artifactId>
    </dependency>
    <dependency>
      <groupId>tools.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <!-- HTTP over a socket that the driver owns: Java 17's HttpClient cannot be closed. -->
    <dependency>
      <groupId>org.apache.httpcomponents.core5</groupId>
      <artifactId>httpcore5</artifactId>
    </dependency>
    <!-- The JDK reads no PKCS #1 or SEC1 key. -->
    <dependency>
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcpkix-jdk18on</artifactId>
    </dependency>
    <dependency>
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcprov-jdk18on</artifactId>
    </dependency>
    <dependency>
      <groupId>com.github.seancfoley</groupId>
      <artifactId>ipaddress</artifactId>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
    </dependency>
    <dependency>
      <groupId>io.fenceline</groupId>
      <artifactId>fenceline-driver-conformance</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.fenceline</groupId>
      <artifactId>fenceline-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.fenceline</groupId>
      <artifactId>fenceline-standins</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- That test has nothing to run on unless it is given a folder. See docs/design/drivers.md. -->
    <profile>
      <id>no-redfish-samples</id>
      <activation>
        <property>
          <name>!env.FENCELINE_REDFISH_SAMPLES</name>
        </property>
      </activation>
      <properties>
        <surefire.excludes>**/redfish/CapturedDocumentsTest.java,**/*$*</surefire.excludes>
      </properties>
    </profile>
    <!-- Repeats the PostgreSQL driver's tests on other versions than the machine's own. An empty data
         directory names no programs, so they are also on PATH. -->
    <profile>
      <id>other-postgres-versions</id>
      <activation>
        <property>
          <name>!test</name>
        </property>
      </activation>
      <properties>
        <skipOlderPostgres>true</skipOlderPostgres>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <execution>
                <id>postgres-18</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <includes>**/postgres/*Test.java</includes>
                  <reportNameSuffix>postgres-18</reportNameSuffix>
                  <systemPropertyVariables>
                    <postgres.version>18</postgres.version>
                  </systemPropertyVariables>
                  <environmentVariables>
                    <PATH>${env.PATH}:/var/cache/fenceline-tests/postgresql-18/bin:${user.home}/.cache/fenceline/postgresql-18/bin</PATH>
                  </environmentVariables>
                </configuration>
              </execution>
              <execution>
                <id>postgres-17</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <skip>${skipOlderPostgres}</skip>
                  <includes>**/postgres/*Test.java</includes>
                  <reportNameSuffix>postgres-17</reportNameSuffix>
                  <systemPropertyVariables>
                    <postgres.version>17</postgres.version>
                  </systemPropertyVariables>
                  <environmentVariables>
                    <PATH>${env.PATH}:/var/cache/fenceline-tests/postgresql-17/bin:${user.home}/.cache/fenceline/postgresql-17/bin</PATH>
                  </environmentVariables>
                </configuration>
              </execution>
              <execution>
                <id>postgres-14</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <skip>${skipOlderPostgres}</skip>
                  <includes>**/postgres/*Test.java</includes>
                  <reportNameSuffix>postgres-14</reportNameSuffix>
                  <systemPropertyVariables>
                    <postgres.version>14</postgres.version>
                  </systemPropertyVariables>
                  <environmentVariables>
                    <PATH>${env.PATH}:/var/cache/fenceline-tests/postgresql-14/bin:${user.home}/.cache/fenceline/postgresql-14/bin</PATH>
                  </environmentVariables>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
