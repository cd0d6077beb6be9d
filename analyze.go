package dexopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dexopt/dexopt/internal/effects"
)

// Analyze calls visit for each selected method that has code, with its SSA form
// and value numbers. The calls are concurrent unless Options.Workers is 1. The
// first error from visit, or the end of ctx, stops the work and is returned.
//
// A method that is ill-formed or over a limit is visited too, with its Err and
// Reason set and no instructions. Visit may change the method's Func, but can
// ask for no facts afterwards.
func (app *App) Analyze(ctx context.Context, options Options, visit func(*Method) error) error {
	r, err := app.verified(ctx, &options)
	if err != nil {
		return err
	}
	ranks := r.rank()
	return r.sweep(ctx, func(m *Method) func(effects.Method) error {
		return func(id effects.Method) (err error) {
			rank := ranks[id.Unit][id.Def]
			if rank < 0 && !r.table.Wants(id) {
				return nil
			}
			defer m.contain(&err)
			if m.present(id, int(rank)); m.Err == nil {
				r.publish(id, m)
			} else if options.Verified && m.Reason == IllFormed {
				return fmt.Errorf("%q: %w", m.Name(), m.Err)
			}
			if rank < 0 {
				return nil
			}
			return visit(m)
		}
	})
}

// Rank returns the place of m among the methods that App.Analyze visits,
// counted from 0. It does not depend on the number of workers, and no method is
// visited much before its turn, so a short queue puts results in a fixed order.
func (m *Method) Rank() int { return m.facts.rank }

// present analyses a method for a caller of the library.
func (m *Method) present(id effects.Method, rank int) {
	m.facts.reset(rank)
	m.Err, m.Reason = m.analyze(id), 0
	if m.Err != nil {
		m.Func.Reset(m.program, m.Func.Signature)
		m.Reason, m.Graph.Order = reasonFor(m.Err), m.Graph.Order[:0]
	}
}

// rank numbers the selected methods in the order of the tasks. The others get -1.
func (r *run) rank() (ranks [][]int32) {
	for _, unit := range r.program.Units {
		ranks = append(ranks, make([]int32, len(unit.File.Methods)))
	}
	m, next := r.newMethod(), int32(0)
	for i := range r.table.NumTasks() {
		for _, id := range r.table.Task(i).Methods {
			ranks[id.Unit][id.Def] = -1
			if m.start(id); r.selects(m) {
				ranks[id.Unit][id.Def] = next
				next++
			}
		}
	}
	return ranks
}

// verified links an app without the classes that hold an ill-formed method. A
// fact cannot be taken back once it is handed out, so they are looked for first.
func (app *App) verified(ctx context.Context, options *Options) (*run, error) {
	for inputs := app.inputs(); ; {
		r := newRun(inputs, options)
		if options.Verified {
			return r, nil
		}
		var next atomic.Int64
		var group sync.WaitGroup
		for range r.workers() {
			group.Go(func() { r.verify(ctx, &next) })
		}
		group.Wait()
		if err := context.Cause(ctx); err != nil || !r.rejected {
			return r, err
		}
	}
}

// verify takes batches of tasks as far as SSA form, which needs no summaries.
func (r *run) verify(ctx context.Context, next *atomic.Int64) {
	m, tasks := r.newMethod(), r.table.NumTasks()
	for ctx.Err() == nil {
		first := int(next.Add(batch)) - batch
		if first >= tasks {
			return
		}
		for i := first; i < min(first+batch, tasks); i++ {
			for _, id := range r.table.Task(i).Methods {
				r.noteFailure(id, m, m.check(id))
			}
		}
	}
}

func (m *Method) check(id effects.Method) (err error) {
	defer m.contain(&err)
	m.start(id)
	if err := m.lower(); err != nil {
		return err
	}
	return m.toSSA()
}

// A Program is an app that is ready to have its methods analysed one by one, in
// any order. It is safe for concurrent use.
type Program struct {
	run    *run
	byName map[string]effects.Method
}

// Link links an app with its libraries and works out what its callees do, which
// takes nearly as long as App.Analyze. It ignores Options.Select.
func (app *App) Link(ctx context.Context, options Options) (*Program, error) {
	for inputs := app.inputs(); ; {
		r := newRun(inputs, &options)
		err := r.sweep(ctx, func(m *Method) func(effects.Method) error {
			return func(id effects.Method) (err error) {
				defer m.contain(&err)
				if !r.table.Wants(id) {
					r.noteFailure(id, m, m.check(id))
				} else if failure := m.analyze(id); failure != nil {
					r.noteFailure(id, m, failure)
				} else {
					r.publish(id, m)
				}
				return nil
			}
		})
		if err != nil {
			return nil, err
		}
		if !r.rejected {
			return &Program{r, r.names()}, nil
		}
	}
}

// names indexes the methods with code. Of two with one name, the first is loaded.
func (r *run) names() map[string]effects.Method {
	names := make(map[string]effects.Method, r.methods)
	for u, unit := range slices.Backward(r.program.Units) {
		for d, def := range slices.Backward(unit.File.Methods) {
			if def.CodeOff != 0 {
				names[unit.File.MethodName(def.ID)] = effects.Method{Unit: int32(u), Def: int32(d)}
			}
		}
	}
	return names
}

// An Analyzer holds the buffers for analysing one method at a time. It is not
// safe for concurrent use: make one for each goroutine.
type Analyzer struct {
	program *Program
	method  *Method
}

// NewAnalyzer returns an Analyzer for the methods of p.
func (p *Program) NewAnalyzer() *Analyzer { return &Analyzer{p, p.run.newMethod()} }

// ErrNoMethod is wrapped by the error for a name that no method with code has.
var ErrNoMethod = errors.New("no such method with code")

// Analyze returns the method with a name in smali's spelling, "Lp/C;->m(I)V",
// with the facts that App.Analyze finds for it. It is valid until the next call.
// The error may wrap ErrNoMethod, mir.ErrIllFormed or mir.ErrLimit.
func (a *Analyzer) Analyze(name string) (*Method, error) {
	id, ok := a.program.byName[name]
	if !ok {
		return nil, fmt.Errorf("%q: %w", name, ErrNoMethod)
	}
	m, table := a.method, a.program.run.table
	m.view.Enter(table, table.TaskOf(id))
	if m.present(id, 0); m.Err != nil {
		return nil, fmt.Errorf("%q: %w", name, m.Err)
	}
	return m, nil
}
