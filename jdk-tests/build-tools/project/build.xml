<project>
  <path id="classes" path="build:/usr/share/java/junit4.jar"/>
  <mkdir dir="build"/>
  <javac srcdir="src" destdir="build" classpathref="classes" includeantruntime="false" fork="true"/>
  <junit fork="true" showoutput="true" haltonfailure="true">
    <classpath refid="classes"/>
    <jvmarg value="-Dforked=true"/>
    <sysproperty key="tool" value="Ant itself on ${java.vm.name} in ${java.home}"/>
    <sysproperty key="role" value="Ant's junit fork"/>
    <test name="sample.WhereTest"/>
  </junit>
  <jar destfile="sample.jar" basedir="build">
    <manifest><attribute name="Main-Class" value="sample.Where"/></manifest>
  </jar>
  <java jar="sample.jar" fork="true" failonerror="true">
    <arg value="Ant's java fork"/>
  </java>
</project>
