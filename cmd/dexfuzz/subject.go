package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dexopt/dexopt"
	"github.com/dexopt/dexopt/dex"
	"github.com/dexopt/dexopt/fuzz"
	"github.com/dexopt/dexopt/gvn"
	"github.com/dexopt/dexopt/lvn"
	"github.com/dexopt/dexopt/mir"
	"github.com/dexopt/dexopt/ssa"
)

// optimize is the subject under test: dexopt, with what its analysis claims
// about the original code. Half of the programs get the default options, and
// half have every method emitted. In half of each the MIR is checked between
// passes; in all, that would cost a fifth of the throughput.
func optimize(program []byte) (fuzz.Result, error) {
	app, err := dexopt.OpenBytes(program)
	if err != nil {
		return fuzz.Result{}, err
	}
	file := app.Images[0].Files[0]
	seed := seedOf(file)
	w := witness{claims: make([][]fuzz.Claim, len(file.Methods)), checksSSA: seed/2%2 == 0}
	optimized, err := app.Optimize(context.Background(), dexopt.Options{Workers: 1, ReemitAll: seed%2 == 0, Observe: w.observe})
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

// seedOf reads a program's seed from the name of its package, which stays the
// same when it is shrunk or replayed. It is 0 for a package named otherwise.
func seedOf(file *dex.File) (seed uint64) {
	fmt.Sscanf(string(file.Descriptor(file.Classes[0].Type)), "Lp%d/", &seed)
	return seed
}

// factNames is in the order of the bits of fuzz.Facts.
var factNames = [...]string{
	"null", "bounds", "div_zero", "cast", "array_store", "class_init",
	"unreachable", "stores_null", "stores_non_null", "stores_same", "constant",
}

// A witness notes what the first numbering of each method claims, and the first fault.
type witness struct {
	claims    [][]fuzz.Claim
	facts     [len(factNames)]int
	checksSSA bool
	numbered  bool
	fault     error
}

func (w *witness) observe(pass dexopt.Pass, m *dexopt.Method) {
	switch {
	case pass == dexopt.PassLower:
		w.numbered = false
	case w.checksSSA && (pass == dexopt.PassSSA || pass == dexopt.PassRewrite):
		if err := checkSSA(m); err != nil {
			w.fault = cmp.Or(w.fault, fmt.Errorf("%s: after %s: %w", m.Name(), pass, err))
		}
	case pass == dexopt.PassNumber && !w.numbered:
		w.numbered, w.claims[m.Index] = true, w.claimsOf(m)
	case pass == dexopt.PassDone && (m.Reason == dexopt.Internal || m.Reason == dexopt.IllFormed):
		// Generated code is well formed.
		w.fault = cmp.Or(w.fault, fmt.Errorf("%s: %w", m.Name(), m.Err))
	}
}

func checkSSA(m *dexopt.Method) error {
	if err := ssa.Check(&m.Func, &m.Graph); err != nil {
		return err
	}
	return ssa.CheckConventional(&m.Func, &m.Graph)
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
