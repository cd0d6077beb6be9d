package main

import (
	"context"
	"fmt"

	"github.com/dexopt/dexopt"
	"github.com/dexopt/dexopt/fuzz"
	"github.com/dexopt/dexopt/gvn"
	"github.com/dexopt/dexopt/lvn"
	"github.com/dexopt/dexopt/mir"
)

// optimize is the subject under test: dexopt, made to emit every method, with
// what its analysis claims about the original code.
func optimize(dex []byte) (fuzz.Result, error) {
	app, err := dexopt.OpenBytes(dex)
	if err != nil {
		return fuzz.Result{}, err
	}
	w := witness{claims: make([][]fuzz.Claim, len(app.Images[0].Files[0].Methods))}
	optimized, err := app.Optimize(context.Background(), dexopt.Options{Workers: 1, ReemitAll: true, Observe: w.observe})
	if err != nil {
		return fuzz.Result{}, err
	}
	result := fuzz.Result{DEX: optimized.Images[0], Claims: w.claims, Fired: map[string]int{}}
	for rewrite, count := range optimized.Rewrites {
		result.Fired[gvn.Rewrite(rewrite).String()] = count
	}
	for i, name := range factNames {
		result.Fired["fact:"+name] = w.facts[i]
	}
	return result, w.fault
}

// factNames is in the order of the bits of fuzz.Facts.
var factNames = [...]string{
	"null", "bounds", "div_zero", "cast", "array_store", "class_init",
	"unreachable", "stores_null", "stores_non_null", "stores_same", "constant",
}

// A witness notes what the first numbering of each method claims.
type witness struct {
	claims   [][]fuzz.Claim
	facts    [len(factNames)]int
	numbered bool
	fault    error
}

func (w *witness) observe(pass dexopt.Pass, m *dexopt.Method) {
	switch {
	case pass == dexopt.PassLower:
		w.numbered = false
	case pass == dexopt.PassNumber && !w.numbered:
		w.numbered, w.claims[m.Index] = true, w.claimsOf(m)
	case pass == dexopt.PassDone && (m.Reason == dexopt.Internal || m.Reason == dexopt.IllFormed):
		// Generated code is well formed.
		w.fault = fmt.Errorf("%s: %w", m.Name(), m.Err)
	}
}

func (w *witness) claimsOf(m *dexopt.Method) (claims []fuzz.Claim) {
	f := &m.Func
	for _, b := range m.Graph.Order {
		for v := f.Blocks[b].First; v != mir.NoValue; v = f.Insts[v].Next {
			// Only what stands for an instruction of the bytecode has a pc of its own.
			in := &f.Insts[v]
			if in.Op == mir.Phi || in.Op == mir.Param || in.Flags&mir.InRegister == 0 && !in.Throws() {
				continue
			}
			claim := fuzz.Claim{PC: int(in.PC), Facts: fuzz.Unreachable}
			if m.Analysis.Reachable(b) {
				claim = claimFor(m, v)
			}
			for i := range w.facts {
				w.facts[i] += int(claim.Facts >> i & 1)
			}
			claims = append(claims, claim)
		}
	}
	return claims
}

func claimFor(m *dexopt.Method, v mir.Value) fuzz.Claim {
	a, in := &m.Analysis, &m.Func.Insts[v]
	// The first six facts are lvn's first six checks, passed.
	const checks = lvn.LinkCheck - 1
	claim := fuzz.Claim{PC: int(in.PC), Facts: fuzz.Facts(lvn.ChecksOf(in) &^ a.ChecksLeft(v) & checks)}
	if in.Flags&mir.InRegister != 0 {
		claim.Number = uint32(a.Number(v))
		if bits, ok := a.Const(a.Number(v)); ok {
			claim.Constant, claim.Facts = bits, claim.Facts|fuzz.IsConstant
		}
	}
	if !in.Op.IsStore() {
		return claim
	}
	if a.IsRedundantStore(v) {
		claim.Facts |= fuzz.StoresSame
	}
	args := m.Func.Args(v)
	switch stored := a.Number(args[len(args)-1]); {
	case in.Kind != mir.KindRef:
	case a.IsNull(stored, a.Before(v)):
		claim.Facts |= fuzz.StoresNull
	case a.IsNonNull(stored, a.Before(v)):
		claim.Facts |= fuzz.StoresNonNull
	}
	return claim
}
