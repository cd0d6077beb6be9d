package mapping

// Retrace looks a line up among the frames that bear the method's name:
//
//  1. The first range that holds the line wins. Frames that follow with the same
//     range are the methods that it was inlined into.
//  2. Failing that, a frame with no range applies.
//  3. Failing that, the method keeps its name and the line its number.
//
// For each old line we make the same lookup, and write what it finds under the
// new line with every original line worked out.

import (
	"bytes"
	"maps"
	"slices"
	"sort"
	"strconv"
)

// A stack is the frames of one range, from the innermost out.
type stack []*frame

func (s stack) lines() span { return s[0].lines }

// A table is what the input says about one method.
type table struct {
	stacks    []stack
	ascending bool // the ranges ascend and do not overlap
	unranged  []*frame
	highest   uint32 // line in any range
}

func newTable(frames []*frame) *table {
	t := &table{ascending: true}
	for start, end := 0, 0; start < len(frames); start = end {
		f := frames[start]
		if end++; !f.ranged {
			t.unranged = append(t.unranged, f)
			continue
		}
		for end < len(frames) && frames[end].ranged && frames[end].lines == f.lines {
			end++
		}
		t.ascending = t.ascending && (t.stacks == nil || f.lines.first > t.highest)
		t.stacks = append(t.stacks, frames[start:end])
		t.highest = max(t.highest, f.lines.last)
	}
	return t
}

// find returns the stack for a line, or nil if no range holds it.
func (t *table) find(line uint32) stack {
	candidates := t.stacks
	if t.ascending {
		i := sort.Search(len(candidates), func(i int) bool { return candidates[i].lines().last >= line })
		candidates = candidates[i:min(i+1, len(candidates))]
	}
	for _, s := range candidates {
		if s.lines().first <= line && line <= s.lines().last {
			return s
		}
	}
	return nil
}

// originalLine returns the source line that a line of the frame's range stands for.
func (f *frame) originalLine(line uint32) uint32 {
	switch {
	case !f.hasOriginal:
		return line
	case f.original.width() == 0:
		return f.original.first
	}
	return min(f.original.first+line-f.lines.first, maxLine)
}

// isVague reports whether the stack leaves its source line open. Retrace then
// lists every candidate.
func (s stack) isVague() bool {
	return s[0].original.width() > 0 && s[0].original.width() != s.lines().width()
}

// A run is a range of new lines that all stand for what one old line did.
type run struct {
	lines span
	old   uint32
	stack stack // nil if the line is best left out of every range
}

// sameMeaning reports whether two runs retrace alike.
func (r run) sameMeaning(next run) bool {
	if r.stack == nil || next.stack == nil || r.stack[0] != next.stack[0] || r.stack.isVague() {
		return false
	}
	return !slices.ContainsFunc(r.stack, func(f *frame) bool { return f.originalLine(r.old) != f.originalLine(next.old) })
}

// A methodWriter writes the frames of one moved method.
type methodWriter struct {
	*composer
	method  *Method
	table   *table
	asIs    stack // says what retrace does with a line that nothing maps
	runs    []run
	spare   map[uint32]uint32 // new numbers of the spare lines that call sites lead to
	pending []methodNote
}

// A methodNote is a note about the whole of the method with that signature.
type methodNote struct {
	signature []byte
	note
}

// appendMethod appends the new frames of a method, given its old ones.
func (c *composer) appendMethod(out []byte, m *Method, frames []*frame) ([]byte, error) {
	w := &methodWriter{composer: c, method: m, table: newTable(frames)}
	if len(w.table.unranged) > 1 && slices.ContainsFunc(m.Lines, func(l Line) bool { return w.table.find(l.Old) == nil }) {
		return nil, m.errorf("the mapping gives several methods this name, so it is of another build")
	}
	w.addLines()
	w.addSpareLines()
	if w.runs[len(w.runs)-1].lines.last > maxLine {
		return nil, m.errorf("the mapping's line numbers are too large")
	}
	w.takeMethodNotes()
	for _, f := range w.table.unranged {
		out = f.appendUnchanged(out)
	}
	for _, r := range w.runs {
		out = w.appendRun(out, r)
	}
	return out, nil
}

// addLines makes the runs for the method's instructions. Other lines show only
// when a thread is sampled or its stack overflows. So that they keep a name and
// a line nearby, a run lasts until the next, and the entry of the method, which
// is line 0 or 1, stays as it was.
func (w *methodWriter) addLines() {
	lines := w.method.Lines
	first, last := lines[0], lines[len(lines)-1]
	for entry := range min(first.New, 2) {
		if w.table.find(entry) != nil {
			w.add(span{entry, entry}, entry)
		}
	}
	if n := len(w.runs); n > 0 {
		w.runs[n-1].extend(first.New - 1)
	}
	for i, line := range lines[:len(lines)-1] {
		w.add(span{line.New, lines[i+1].New - 1}, line.Old)
	}
	const maxPC = 1<<16 - 1 // where R8 ends a range that is to hold everything
	w.add(span{last.New, max(last.New, min(w.table.highest, maxPC))}, last.Old)
}

// addSpareLines gives the lines that call sites lead to numbers above all others.
func (w *methodWriter) addSpareLines() {
	for i, n := 0, len(w.runs); i < n; i++ {
		for _, f := range w.runs[i].stack {
			for _, site := range f.notes {
				if site.ID != noteCallSite {
					continue
				}
				if w.spare == nil {
					w.spare = map[uint32]uint32{}
				}
				for _, old := range slices.Sorted(maps.Values(site.Positions)) {
					if _, done := w.spare[old]; !done {
						line := w.runs[len(w.runs)-1].lines.last + 1
						w.spare[old] = line
						w.add(span{line, line}, old)
					}
				}
			}
		}
	}
}

// add makes some new lines, which are above all before them, mean what an old one did.
func (w *methodWriter) add(lines span, old uint32) {
	r := run{span{lines.first, lines.first}, old, w.lookUp(old)}
	r.extend(lines.last)
	if n := len(w.runs); n > 0 && w.runs[n-1].sameMeaning(r) && w.runs[n-1].lines.last+1 == lines.first {
		w.runs[n-1].lines.last = r.lines.last
		return
	}
	w.runs = append(w.runs, r)
}

// extend moves the end of a run. A vague one stays a single line, lest it come
// to match its original range in width and so turn exact.
func (r *run) extend(last uint32) {
	if r.stack == nil || !r.stack.isVague() {
		r.lines.last = last
	}
}

func (w *methodWriter) lookUp(old uint32) stack {
	if s := w.table.find(old); s != nil {
		return s
	}
	if unranged := w.table.unranged; len(unranged) > 0 {
		if unranged[0].hasOriginal {
			return nil // that frame stays, and means the same at any line
		}
		return unranged[:1]
	}
	if w.asIs == nil {
		w.asIs = stack{{signature: w.javaSignature(w.method), name: []byte(fromMUTF8(w.method.Name))}}
	}
	return w.asIs
}

// takeMethodNotes finds the notes that speak for a whole method, whose range may
// be gone or be split now. They go with the first run instead. A signature must
// be stated only once, so it is taken from where it was.
func (w *methodWriter) takeMethodNotes() {
	for _, s := range w.table.stacks {
		f := s[len(s)-1]
		for _, n := range f.notes {
			if n.ID == noteSignature || w.methodNotes && (n.ID == noteSynthesized || n.ID == noteOutline) {
				w.pending = append(w.pending, methodNote{f.signature, n})
			}
		}
		f.notes = slices.DeleteFunc(f.notes, func(n note) bool { return n.ID == noteSignature })
	}
}

// appendMethodNotes appends the pending notes for the method of an outermost frame.
func (w *methodWriter) appendMethodNotes(out []byte, f *frame) []byte {
	var said []string
	w.pending = slices.DeleteFunc(w.pending, func(n methodNote) bool {
		if !bytes.Equal(n.signature, f.signature) {
			return false
		}
		if !f.has(n.ID) && !slices.Contains(said, n.ID) {
			out, said = append(out, n.text...), append(said, n.ID)
		}
		return true
	})
	return out
}

func (w *methodWriter) appendRun(out []byte, r run) []byte {
	for i, f := range r.stack {
		line := f.originalLine(r.old)
		original := span{line, line}
		if i == 0 && r.stack.isVague() {
			original = f.original
		}
		out = appendSpan(append(out, "    "...), r.lines)
		out = append(append(append(out, ':'), f.signature...), ':')
		if i == 0 {
			out = appendSpan(out, original)
		} else {
			out = strconv.AppendUint(out, uint64(line), 10) // as R8 writes the line of a call
		}
		out = append(append(append(out, " -> "...), f.name...), '\n')
		out = w.appendNotes(out, f)
		if i == len(r.stack)-1 {
			out = w.appendMethodNotes(out, f)
		}
	}
	return out
}

func (w *methodWriter) appendNotes(out []byte, f *frame) []byte {
	for _, n := range f.notes {
		switch {
		case n.ID == noteSignature && !f.ranged:
			continue // the frame that it came with is still there
		case n.ID == noteCallSite && len(n.Positions) > 0:
			positions := make(map[uint32]uint32, len(n.Positions))
			for line, old := range n.Positions {
				positions[line] = w.spare[old]
			}
			n.setPositions(positions)
		}
		out = append(out, n.text...)
	}
	return out
}

func appendSpan(out []byte, s span) []byte {
	out = append(strconv.AppendUint(out, uint64(s.first), 10), ':')
	return strconv.AppendUint(out, uint64(s.last), 10)
}

func (f *frame) appendUnchanged(out []byte) []byte {
	out = append(out, f.text...)
	for _, n := range f.notes {
		out = append(out, n.text...)
	}
	return out
}

func (f *frame) has(id string) bool {
	return slices.ContainsFunc(f.notes, func(n note) bool { return n.ID == id })
}
