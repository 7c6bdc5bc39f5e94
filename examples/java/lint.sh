#!/bin/sh
# Checks the package and the examples with javac's warnings, Error Prone and a formatter. `lint.sh --replace` formats them.
set -eu
cd "$(dirname "$0")"
./setup.sh
mvn -B -q -f lint.xml org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath -Dmdep.outputFile=target/lint.path
tools=$(cat target/lint.path)
find src ../../clients/java/src -name '*.java' >target/lint.sources

# Both tools work on javac's own syntax trees.
for package in api code comp file main model parser processing tree util; do
	echo "--add-opens=jdk.compiler/com.sun.tools.javac.$package=ALL-UNNAMED"
done >target/lint.opens

java @target/lint.opens -cp "$tools" com.palantir.javaformat.java.Main --palantir --set-exit-if-changed "${1:---dry-run}" @target/lint.sources
java @target/lint.opens com.sun.tools.javac.Main -Xlint:all,-classfile,-path,-processing -Werror -encoding UTF-8 \
	-XDcompilePolicy=simple --should-stop=ifError=FLOW -processorpath "$tools" -Xplugin:ErrorProne \
	-cp "$tools$(printf ':%s' target/lib/*.jar)" -d target/lint @target/lint.sources
