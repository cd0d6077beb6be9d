// Package mapping keeps an R8 or ProGuard mapping true when the line numbers of
// methods change.
//
// R8 often makes a method's line numbers its program counters, and keys the
// mapping on them. Moving an instruction then changes the line that a stack
// trace shows. [Compose] writes the mapping under which retrace turns the new
// trace into the very text that it made of the old one.
package mapping

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
)

// A Line says which line number an instruction has now, and which it had.
type Line struct{ New, Old uint32 }

// A Method is one whose line numbers have changed. No other method of its class
// has its name. Strings are as in the DEX file.
type Method struct {
	Class           string // "La/b;"
	Name, Signature string // "c", "(I)V"
	// SourceFile is the file name in the class's stack frames, if it is known.
	// Retrace makes one up for a class that the input does not mention.
	SourceFile string
	// Lines has one entry for each instruction that can throw, in ascending order of New.
	Lines []Line
}

func (m *Method) errorf(format string, args ...any) error {
	return fmt.Errorf("method %q: %s", m.Class+"->"+m.Name+m.Signature, fmt.Sprintf(format, args...))
}

// ID returns the pg_map_id of a mapping, which R8 repeats in the marker of each
// DEX file of the same build. It is empty if the mapping has none.
func ID(input []byte) string {
	endsLine := func(r rune) bool { return r == '\n' || r == '\r' }
	for line := range bytes.FieldsFuncSeq(bytes.TrimPrefix(input, []byte(byteOrderMark)), endsLine) {
		line = bytes.TrimSpace(line)
		if !isComment(line) {
			break
		}
		if id, ok := bytes.CutPrefix(line, []byte(idPrefix)); ok {
			return string(bytes.TrimSpace(id))
		}
	}
	return ""
}

// Movable checks that input, which may be nil, is a mapping. It returns a test,
// safe for concurrent use, of whether [Compose] can take a method; Lines is not
// looked at. A method that fails it must keep its old line numbers. These fail:
//
//   - an outline, if the mapping does not say which outline each call site calls;
//   - a method with a name that the format cannot hold, such as one with a space.
func Movable(input []byte) (func(Method) bool, error) {
	f, err := split(input)
	if err != nil {
		return nil, err
	}
	outlines, err := f.findOutlines()
	if err != nil {
		return nil, err
	}
	return func(m Method) bool { return outlines.obstacle(&m) == "" }, nil
}

// Compose writes the mapping for an app in which the given methods have moved.
// Each must pass [Movable]. With no input, it maps new lines to old.
//
// The output keeps the input's pg_map_id, as the DEX files do. Its pg_map_hash
// is that of the new text. Nothing is written if the input is at fault.
func Compose(w io.Writer, input []byte, moved []Method) error {
	f, err := split(input)
	if err != nil {
		return err
	}
	c, err := newComposer(f, moved)
	if err != nil {
		return err
	}
	body := make([][]byte, len(f.classes))
	for i := range f.classes {
		if body[i], err = c.rewriteClass(&f.classes[i]); err != nil {
			return err
		}
	}
	for i := range f.classes {
		delete(c.moved, string(f.classes[i].name))
	}
	for _, name := range slices.Sorted(maps.Keys(c.moved)) {
		text, err := c.newClass(name)
		if err != nil {
			return err
		}
		body = append(body, text)
	}
	if len(input) == 0 {
		f.header = []byte("# compiler: dexopt\n")
	}
	out := bufio.NewWriterSize(w, 64<<10)
	out.Write(rehash(f.header, body)) // Flush reports any error
	for _, text := range body {
		out.Write(text)
	}
	return out.Flush()
}

// rehash returns header with its pg_map_hash, which covers all that follows that
// line, brought up to date.
func rehash(header []byte, body [][]byte) []byte {
	before, rest, found := bytes.Cut(header, []byte(hashPrefix))
	if !found {
		return header
	}
	_, rest, _ = bytes.Cut(rest, []byte("\n"))
	hash := sha256.New()
	hash.Write(rest)
	for _, text := range body {
		hash.Write(text)
	}
	return fmt.Appendf(nil, "%s%s SHA-256 %x\n%s", before, hashPrefix, hash.Sum(nil), rest)
}

// A composer rewrites the classes of one mapping.
type composer struct {
	file     *file
	moved    map[string]map[string]*Method // by the names of class and method in the mapping
	outlines *outlines
	// outlineMoved means that call sites change in methods that did not.
	outlineMoved bool
	methodNotes  bool              // see notesDescribeMethods
	originals    map[string]string // of class names; filled on first use
}

func newComposer(f *file, moved []Method) (*composer, error) {
	outlines, err := f.findOutlines()
	if err != nil {
		return nil, err
	}
	c := &composer{file: f, moved: map[string]map[string]*Method{}, outlines: outlines, methodNotes: f.notesDescribeMethods()}
	for i := range moved {
		m := &moved[i]
		if len(m.Lines) == 0 {
			continue // it never shows in the trace of an exception
		}
		if why := outlines.obstacle(m); why != "" {
			return nil, m.errorf("its lines cannot move, because %s", why)
		}
		for j, line := range m.Lines {
			if max(line.New, line.Old) > maxLine || j > 0 && line.New <= m.Lines[j-1].New {
				return nil, m.errorf("line %d (was %d) is out of order or too large", line.New, line.Old)
			}
		}
		id := m.id()
		if c.moved[id.class] == nil {
			c.moved[id.class] = map[string]*Method{}
		}
		if c.moved[id.class][id.name] != nil {
			return nil, m.errorf("its name is listed twice")
		}
		c.moved[id.class][id.name] = m
		c.outlineMoved = c.outlineMoved || outlines.all[id]
	}
	return c, nil
}

// rewriteClass returns the new text of a class. A moved method's frames all go
// where its first was.
func (c *composer) rewriteClass(cl *class) ([]byte, error) {
	moved := c.moved[string(cl.name)]
	rekey := c.outlineMoved && bytes.Contains(cl.text, []byte(noteCallSite))
	if moved == nil && !rekey {
		return cl.text, nil
	}
	parts, err := cl.parse(func(name []byte) bool { return rekey || moved[string(name)] != nil })
	if err != nil {
		return nil, err
	}
	frames := make(map[*Method][]*frame, len(moved))
	for i := range parts {
		if p := &parts[i]; p.isFrame {
			if rekey {
				c.rekeyCallSites(&p.frame)
			}
			if m := moved[string(p.name)]; m != nil {
				frames[m] = append(frames[m], &p.frame)
			}
		}
	}
	out := make([]byte, 0, len(cl.text)+len(cl.text)/4)
	for i := range parts {
		p := &parts[i]
		if m := moved[string(p.name)]; m == nil {
			out = p.appendUnchanged(out)
		} else if frames[m][0] == &p.frame {
			if out, err = c.appendMethod(out, m, frames[m]); err != nil {
				return nil, err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(moved)) {
		if m := moved[name]; frames[m] == nil {
			if out, err = c.appendMethod(out, m, nil); err != nil {
				return nil, err
			}
		}
	}
	return out, nil
}

// newClass returns the text for a class that the input does not mention.
func (c *composer) newClass(name string) ([]byte, error) {
	text := fmt.Appendf(nil, "%s -> %[1]s:\n", name)
	file := ""
	for _, m := range c.moved[name] {
		file = max(file, m.SourceFile)
	}
	if file != "" {
		text = appendNote(text, "", struct {
			ID   string `json:"id"`
			File string `json:"fileName"`
		}{"sourceFile", fromMUTF8(file)})
	}
	return c.rewriteClass(&class{name: []byte(name), text: text})
}
