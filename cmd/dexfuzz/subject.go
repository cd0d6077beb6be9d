package main

import "github.com/dexopt/dexopt/fuzz"

// optimize is the subject under test. It returns its input as it is.
func optimize(dex []byte) (fuzz.Result, error) {
	return fuzz.Result{DEX: dex}, nil
}
