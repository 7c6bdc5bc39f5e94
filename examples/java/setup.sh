#!/bin/sh
# Installs the Java package, and builds the adapters with their libraries in target/.
# target/java.args has their class path, and is written last, so its date says whether there is anything to do.
set -eu
cd "$(dirname "$0")"
package=../../clients/java

if [ -f target/java.args ] && [ -z "$(find pom.xml src/main $package/pom.xml $package/src/main -newer target/java.args)" ]; then
	exit 0
fi
rm -rf target/java.args target/lib
mvn -B -q -f $package -Dmaven.test.skip install
mvn -B -q compile dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory=target/lib
echo "-cp target/classes$(printf ':%s' target/lib/*.jar)" >target/java.args
