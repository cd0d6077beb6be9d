package mapping

// R8 moves code that recurs into a shared method, an outline, whose lines mean
// nothing by themselves. A note at each call leads from the line that the trace
// shows in the outline to a spare line of the caller. So when an outline moves,
// the keys of those notes change; when a caller moves, their values do.

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"
)

// outlines is what a mapping says about its outlines.
type outlines struct {
	all map[methodID]bool
	// unnamed means that some call site does not name its outline.
	unnamed bool
}

func (f *file) findOutlines() (*outlines, error) {
	o := &outlines{all: map[methodID]bool{}}
	for i := range f.classes {
		c := &f.classes[i]
		hasOutline := false
		// The id of a call site begins with that of an outline, so one search finds both.
		for line := range commentsWith(c.text, noteOutline) {
			if !bytes.Contains(line, []byte(noteCallSite)) {
				hasOutline = true
			} else if !o.unnamed {
				n, _ := parseNote(line)
				o.unnamed = n.Outline == ""
			}
		}
		if hasOutline {
			if err := o.addFrom(c); err != nil {
				return nil, err
			}
		}
	}
	return o, nil
}

// commentsWith yields the comments in text that contain word.
func commentsWith(text []byte, word string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := text; ; {
			start := bytes.IndexByte(rest, '#')
			if start < 0 {
				return
			}
			var comment []byte
			comment, rest, _ = bytes.Cut(rest[start:], []byte("\n"))
			if bytes.Contains(comment, []byte(word)) && !yield(comment) {
				return
			}
		}
	}
}

func (o *outlines) addFrom(c *class) error {
	parts, err := c.parse(func([]byte) bool { return true })
	for _, p := range parts {
		if p.has(noteOutline) {
			o.all[methodID{string(c.name), string(p.name)}] = true
		}
	}
	return err
}

// obstacle returns the reason why a method's lines cannot move, if there is one.
func (o *outlines) obstacle(m *Method) string {
	switch {
	case !m.isWritable():
		return "a mapping cannot hold its name"
	case o.unnamed && len(o.all) > 1 && o.all[m.id()]:
		return "it is an outline, and the mapping does not say which calls are of it"
	}
	return ""
}

// callee returns the outline that a call site calls, if that is known.
func (o *outlines) callee(site *note) methodID {
	if site.Outline == "" && len(o.all) == 1 {
		for only := range o.all {
			return only
		}
	}
	class, rest, _ := strings.Cut(site.Outline, ";")
	name, _, _ := strings.Cut(rest, "(")
	return methodID{className(class), name}
}

// target returns the caller's line for a line of the outline.
func (n *note) target(line uint32) uint32 {
	if target, ok := n.Positions[line]; ok {
		return target
	}
	return line // as retrace has it
}

// rekeyCallSites updates the frame's calls of outlines that have moved.
func (c *composer) rekeyCallSites(f *frame) {
	for i := range f.notes {
		n := &f.notes[i]
		if n.ID != noteCallSite {
			continue
		}
		id := c.outlines.callee(n)
		if outline := c.moved[id.class][id.name]; outline != nil {
			positions := make(map[uint32]uint32, len(outline.Lines))
			for _, line := range outline.Lines {
				positions[line.New] = n.target(line.Old)
			}
			n.setPositions(positions)
		}
	}
}

func (n *note) setPositions(positions map[uint32]uint32) {
	n.Positions = positions
	n.text = appendNote(nil, noteIndent, n)
}

const noteIndent = "      "

func appendNote(out []byte, indent string, object any) []byte {
	text, _ := json.Marshal(object) // notes hold only strings and numbers
	out = append(append(out, indent...), "# "...)
	return append(append(out, text...), '\n')
}
