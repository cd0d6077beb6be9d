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
	for _, b := range slices.Backward(r.g.Order) {
		if !r.a.Reachable(b) {
			continue
		}
		last := f.Blocks[b].Last
		if r.values[last].needed = true; r.a.blocks[b].only == mir.Entry {
			r.needOperands(last)
		}
		v := f.Insts[last].Prev
		if r.a.blocks[b].only == mir.NoBlock {
			v = r.a.blocks[b].stuck
		}
		for ; v != mir.NoValue; v = f.Insts[v].Prev {
			if !r.values[v].needed && r.mustStay(v) {
				r.values[v].needed = true
				r.needOperands(v)
			}
		}
	}
	for _, b := range r.g.Order {
		for v := f.Blocks[b].First; v != mir.NoValue && r.a.Reachable(b); v = f.Insts[v].Next {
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
}

func (r *Rewriter) mustStay(v mir.Value) bool {
	in := &r.f.Insts[v]
	if !r.a.IsOriginal(v) {
		return in.Acts() // a load that was moved cannot throw
	}
	return in.Op == mir.Param || !r.isDispensable(v)
}

func (r *Rewriter) needOperands(v mir.Value) {
	f, stack := r.f, r.stack[:0]
	for {
		in := &f.Insts[v]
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
			if !info.needed {
				info.needed, stack = true, append(stack, a)
			}
		}
		if len(stack) == 0 {
			r.stack = stack
			return
		}
		v, stack = stack[len(stack)-1], stack[:len(stack)-1]
	}
}
