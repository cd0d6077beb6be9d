#!/bin/sh
# Assembles each directory of smali sources into the DEX file of the same name.
set -e
cd "$(dirname "$0")"
smali assemble --jobs 1 --api 28 --output shapes.dex shapes
smali assemble --jobs 1 --api 21 --output triplets.dex triplets
smali assemble --jobs 1 --api 29 --output hidden.dex hidden
