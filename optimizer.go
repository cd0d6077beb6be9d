package dexopt

import (
	"fmt"
	"slices"

	"github.com/dexopt/dexopt/dex"
	"github.com/dexopt/dexopt/gvn"
	"github.com/dexopt/dexopt/internal/effects"
	"github.com/dexopt/dexopt/internal/emit"
	"github.com/dexopt/dexopt/internal/idiom"
	"github.com/dexopt/dexopt/mir"
	"github.com/dexopt/dexopt/ssa"
)

// An optimizer is one worker's share of App.Optimize.
type optimizer struct {
	*Method
	job *job
	id  effects.Method

	narrowing ssa.Narrowing
	rewriter  gvn.Rewriter
	shortener idiom.Shortener
	emitter   emit.Emitter
	lines     emit.Lines

	selected bool
	refusal  error // why the method may be analysed but not rewritten
	again    bool
	rewrites [gvn.NumRewrites]int32

	arena []byte
	edits []edit
}

// maxRounds bounds how often a method is numbered and rewritten.
const maxRounds = 3

// The pipeline. Its middle repeats while rewriting changes the method's paths.
var (
	frontEnd  = [...]step{{PassLower, (*optimizer).lower}, {PassSSA, (*optimizer).prepare}}
	middleEnd = [...]step{{PassNumber, (*optimizer).numberAndPublish}, {PassRewrite, (*optimizer).rewrite}}
	backEnd   = [...]step{{PassEmit, (*optimizer).emit}}
)

type step struct {
	pass Pass
	run  func(*optimizer) error
}

func (o *optimizer) optimize(id effects.Method) error {
	o.start(id)
	o.id, o.selected = id, o.job.selects(o.Method)
	o.Err = o.compile() // also if it is not selected: its callers need to know about it
	o.job.noteFailure(id, o.Method, o.Err)
	if o.Reason = reasonFor(o.Err); !o.selected {
		o.Reason = NotSelected
	}
	o.job.units[id.Unit].reasons[id.Def] = o.Reason
	o.observe(PassDone)
	return nil
}

func (o *optimizer) observe(pass Pass) {
	if o.job.Observe != nil && o.selected {
		o.job.Observe(pass, o.Method)
	}
}

func (o *optimizer) compile() (err error) {
	defer o.contain(&err)
	o.rewrites = [gvn.NumRewrites]int32{}
	o.emitter.MinAPI = o.job.units[o.id.Unit].minAPI
	o.rewriter.KeepCompares = o.emitter.MinAPI <= emit.Dalvik
	err = o.runSteps(frontEnd[:])
	for round := 0; err == nil && round < maxRounds && (round == 0 || o.again); round++ {
		err = o.runSteps(middleEnd[:])
	}
	if err == nil {
		err = o.runSteps(backEnd[:])
	}
	if err == nil {
		err = o.keepIfCheaper()
	}
	return err
}

func (o *optimizer) runSteps(steps []step) error {
	for _, s := range steps {
		if err := s.run(o); err != nil {
			return err
		}
		o.observe(s.pass)
	}
	return nil
}

// prepare puts the method into SSA form, and finds out whether it may be rewritten.
func (o *optimizer) prepare() error {
	if err := o.toSSA(); err != nil {
		return err
	}
	f, g := &o.Func, &o.Graph
	switch o.refusal = nil; {
	case !o.selected:
		o.refusal = errNotSelected
	case o.dependsOnReachability():
		o.refusal = errReachability
	case o.notes.TestsTypes && o.narrowing.Matters(f, g):
		o.refusal = errVerifier
	case o.notes.Locks:
		o.refusal = o.emitter.PairMonitors(f, g)
	}
	return nil
}

func (o *optimizer) numberAndPublish() error {
	if o.refusal == nil || o.job.table.Wants(o.id) {
		o.Analysis.Run(&o.Func, &o.Graph)
		o.job.publish(o.id, o.Method)
	}
	return o.refusal
}

func (o *optimizer) rewrite() error {
	o.again = o.rewriter.Apply(&o.Analysis)
	o.Changes = o.rewriter.Changes
	for _, c := range o.Changes {
		o.rewrites[c.Rewrite]++
	}
	// With fewer paths, types are sharper, and in two places that can be too sharp.
	if o.again || o.notes.LooseReturn && len(o.Changes) > 0 || o.rewrites[gvn.DecidedBranch]+o.rewrites[gvn.CutPath] > 0 {
		if _, err := ssa.InferTypes(&o.Func, &o.Graph); err != nil {
			return fmt.Errorf("%w: %v", errVerifier, err)
		}
	}
	return nil
}

func (o *optimizer) emit() error {
	o.rewrites[gvn.ShortenedIdiom] = int32(o.shortener.Apply(&o.Func, &o.Graph, o.job.units[o.id.Unit].idioms))
	if !o.job.ReemitAll && !o.isFaster() && emit.IsTight(&o.Func, &o.Graph) {
		return errNoGain
	}
	err := o.emitter.Emit(&o.Func, &o.Graph)
	if err == nil {
		o.Code = &o.emitter.Code
	}
	return err
}

// isFaster reports whether work has moved out of a loop.
func (o *optimizer) isFaster() bool {
	return o.Graph.Cyclic && o.rewrites[gvn.HoistedValue]+o.rewrites[gvn.JoinedValue] > 0
}

// maxInlinedUnits is the longest method that ART's compiler copies into its callers.
const maxInlinedUnits = 32

// multipliesOnDevice reports whether the method has become just short enough to
// be copied into several callers. That costs far more machine code than the few
// units are worth.
func (o *optimizer) multipliesOnDevice() bool {
	return o.Func.Source.Insns.Len() > maxInlinedUnits && o.Code.Insns.Len() <= maxInlinedUnits && o.job.table.CallSites(o.id) > 1
}

// keepIfCheaper records the new code if it has fewer units, or as many and is
// faster. A line table that is needed only because pcs moved has to be paid
// for by the method's own savings.
func (o *optimizer) keepIfCheaper() error {
	old, unit := &o.Func.Source, &o.job.units[o.id.Unit]
	saved := old.Insns.Len() - o.Code.Insns.Len()
	if (saved < 0 || saved == 0 && !o.isFaster() || o.multipliesOnDevice()) && !o.job.ReemitAll {
		return errNoGain
	}
	if err := o.emitter.ReadLines(&o.lines); err != nil {
		return fmt.Errorf("%w: its debug item: %v", mir.ErrLimit, err)
	}
	if need := 2*len(o.Code.Insns) + 4096; cap(o.arena)-len(o.arena) < need {
		o.arena = make([]byte, 0, max(need, min(4*cap(o.arena), arenaSize)))
	}
	e := edit{method: o.id, units: int32(saved), rewrites: o.rewrites}
	free := o.arena[len(o.arena):]
	if e.code = o.Code.Append(free); len(e.code) == 0 {
		return fmt.Errorf("%w: too many try ranges", mir.ErrLimit)
	}
	before, after := align4(old.Size), align4(len(e.code))
	switch {
	case o.lines.CountsUnits && o.lines.Unchanged:
	case o.lines.CountsUnits && o.job.mayRenumber(o.Method):
		e.moved = slices.Clone(o.lines.Moved)
	default:
		e.debug = o.emitter.AppendDebug(e.code[len(e.code):], &o.lines, &o.builder)
		if after += len(e.debug); !unit.sharing.DebugShared(o.Index) {
			before += o.lines.OldSize
		}
	}
	if e.growth = int32(after - before); after > before && o.lines.CountsUnits && !o.job.ReemitAll {
		return errNoGain
	}
	o.arena = o.arena[:min(len(o.arena)+len(e.code)+len(e.debug), cap(o.arena))]
	o.edits = append(o.edits, e)
	return nil
}

const arenaSize = 256 << 10

func align4(n int) int { return (n + 3) &^ 3 }

// An edit is a method's new code.
type edit struct {
	method      effects.Method
	code, debug []byte
	moved       []emit.Line
	units       int32 // saved
	growth      int32 // in bytes, at most
	rewrites    [gvn.NumRewrites]int32
}

func (e *edit) forDEX() dex.Edit {
	return dex.Edit{Method: int(e.method.Def), Code: e.code, Debug: e.debug}
}
