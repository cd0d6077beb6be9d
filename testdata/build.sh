#!/bin/sh
# Rebuilds sample.apk from the sources in sample/.
#
# Needs javac, d8, smali, aapt, zip and zipalign on PATH, and ANDROID_JAR set to
# the SDK's android.jar. Without an SDK, set ANDROID_JAR to a JAR of the core
# library's classes and FRAMEWORK_RES to a framework-res.apk.
set -eu
: "${ANDROID_JAR:?set it to the path of android.jar}" "${FRAMEWORK_RES:=$ANDROID_JAR}"
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$here/sample"

javac --release 8 -sourcepath stubs -implicit:none -d "$work" $(find java -name '*.java')
smali assemble --api 24 -o "$work/smali.dex" smali
aapt package -M AndroidManifest.xml -A assets -I "$FRAMEWORK_RES" -F "$work/unaligned.apk"

cd "$work"
d8 --release --min-api 24 --lib "$ANDROID_JAR" --output . $(find . -name '*.class' | sort) smali.dex
touch -t 198001020000 classes.dex
zip -qX unaligned.apk classes.dex
zipalign -f 4 unaligned.apk "$here/sample.apk"
