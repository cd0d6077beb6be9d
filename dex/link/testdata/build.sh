#!/bin/sh
# Rebuilds the fixtures from src/. Needs javac and d8.
set -eu
cd "$(dirname "$0")"
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
javac --release 8 -g:none -encoding UTF-8 -d "$out" src/*/*.java src/android/*/*.java
dex() {
	name=$1
	shift
	d8 --release --min-api 26 --no-desugaring --output "$out" "$@"
	mv "$out/classes.dex" "$name.dex"
}
cp "$out"/lib/*.class "$out"/android/*/*.class .
dex lib ./*.class
dex base "$out"/app/*.class
dex feature "$out"/feature/*.class
dex load "$out"/tool/*.class
