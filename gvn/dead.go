package gvn

import (
	"slices"

	"github.com/dexopt/dexopt/mir"
)

// removeDead removes what nothing needs: mark and sweep, from the instructions
// that act or may throw. Going backwards, most are found to be needed before
// anybody has to ask whether they can throw.
func (r *Rewriter) removeDead() {
	f := r.f
	r.doubtful = r.doubtful[:0]
	for i := len(r.g.Order) - 1; i >= 0; i-- {
		b := r.g.Order[i]
		info, v := &r.a.blocks[b], f.Blocks[b].Last
		if !info.live {
			continue
		}
		if info.only == mir.Entry {
			r.needOperands(v)
		}
		for v = f.Insts[v].Prev; info.only == mir.NoBlock && v != info.stuck; v = f.Insts[v].Prev {
			r.doubtful = append(r.doubtful, v)
		}
		for ; v != mir.NoValue; v = f.Insts[v].Prev {
			if val := &r.values[v]; val.needed || r.mustStay(v) {
				val.needed = true
				r.needOperands(v)
			} else {
				val.passed, r.doubtful = true, append(r.doubtful, v)
			}
		}
	}
	for _, v := range slices.Backward(r.doubtful) {
		switch op := f.Insts[v].Op; {
		case r.values[v].needed:
		case op == mir.Copy || op == mir.Const || op == mir.Phi || !r.a.IsOriginal(v):
			f.Remove(v)
		case op == mir.Invoke:
			r.remove(v, DeadCall)
		default:
			r.remove(v, DeadCode)
		}
	}
}

func (r *Rewriter) mustStay(v mir.Value) bool {
	in := &r.f.Insts[v]
	if !r.a.IsOriginal(v) {
		return in.Acts() // a load that was moved cannot throw
	}
	return in.Op == mir.Param || !r.isDispensable(v)
}

// needOperands marks the operands of v. The walk will come to them, unless they
// are for a back edge and it has passed them already.
func (r *Rewriter) needOperands(v mir.Value) {
	f, in := r.f, &r.f.Insts[v]
	for i, a := range f.Args(v) {
		at := in.Block
		if in.Op == mir.Phi {
			if at = f.Preds(at)[i]; !r.a.Takes(at, in.Block) {
				continue
			}
		}
		info := &r.values[a]
		if info.watched && (at != f.Insts[a].Block || in.Op == mir.Phi) {
			r.noteUse(info, at)
		}
		if info.needed = true; info.passed {
			info.passed = false
			r.needOperands(a)
		}
	}
}
