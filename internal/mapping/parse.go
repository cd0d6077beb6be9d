package mapping

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

const (
	idPrefix      = "# pg_map_id:"
	hashPrefix    = "# pg_map_hash:"
	byteOrderMark = "\xef\xbb\xbf"
)

// A file is a mapping cut into classes, whose members are parsed on demand.
type file struct {
	header  []byte // the comments before the first class
	classes []class
}

// A class is the text from one "original -> name:" line up to the next.
type class struct {
	original, name []byte
	text           []byte
	line           int // of the first line of text
}

// clean returns input with no byte-order mark and with each line ending in LF.
func clean(input []byte) []byte {
	input = bytes.TrimPrefix(input, []byte(byteOrderMark))
	if bytes.IndexByte(input, '\r') >= 0 {
		input = bytes.ReplaceAll(input, []byte("\r\n"), []byte("\n"))
		input = bytes.ReplaceAll(input, []byte("\r"), []byte("\n"))
	}
	if n := len(input); n > 0 && input[n-1] != '\n' {
		input = append(input[:n:n], '\n')
	}
	return input
}

// split finds the classes, and checks that every line has the shape of a
// comment, a class or a member.
func split(input []byte) (*file, error) {
	text := clean(input)
	f := &file{}
	start, offset, number := 0, 0, 0
	finish := func() {
		if len(f.classes) == 0 {
			f.header = text[:offset]
		} else {
			f.classes[len(f.classes)-1].text = text[start:offset]
		}
		start = offset
	}
	for line := range bytes.Lines(text) {
		number++
		if content := bytes.TrimSpace(line); !isComment(content) {
			left, right := cutArrow(content)
			name, isClass := bytes.CutSuffix(right, []byte(":"))
			if len(left) == 0 || len(name) == 0 || !isClass && len(f.classes) == 0 {
				return nil, syntaxError(number, content)
			}
			if isClass {
				finish()
				f.classes = append(f.classes, class{original: left, name: bytes.TrimSpace(name), line: number})
			}
		}
		offset += len(line)
	}
	finish()
	return f, nil
}

func isComment(content []byte) bool { return len(content) == 0 || content[0] == '#' }

// cutArrow returns the sides of "left -> right # comment". The right is empty
// if there is no arrow.
func cutArrow(content []byte) (left, right []byte) {
	left, right, _ = bytes.Cut(content, []byte("->"))
	right, _, _ = bytes.Cut(right, []byte("#"))
	return bytes.TrimSpace(left), bytes.TrimSpace(right)
}

func syntaxError(number int, content []byte) error {
	return fmt.Errorf("line %d is not part of an R8 or ProGuard mapping: %.60q", number, content)
}

// A span is an inclusive range of line numbers.
type span struct{ first, last uint32 }

func (s span) width() uint32 { return s.last - s.first }

// A frame is a method's line in a mapping, with the notes that follow it:
//
//	[lines:]signature[:original lines] -> name
type frame struct {
	text                []byte // as it stands, less the notes
	signature, name     []byte
	lines, original     span
	ranged, hasOriginal bool
	notes               []note
}

// parseFrame parses what stands before the arrow of a method's line.
func parseFrame(left []byte) (f frame, ok bool) {
	end := bytes.LastIndexByte(left, ')') + 1
	start := bytes.LastIndexByte(left[:end], ':') + 1
	f.signature = bytes.TrimSpace(left[start:end])
	if f.ranged = start > 0; f.ranged {
		if f.lines, ok = parseSpan(left[:start-1]); !ok {
			return f, false
		}
	}
	if f.hasOriginal = end < len(left); f.hasOriginal {
		original, colon := bytes.CutPrefix(bytes.TrimSpace(left[end:]), []byte(":"))
		if f.original, ok = parseSpan(original); !ok || !colon {
			return f, false
		}
	}
	return f, bytes.IndexByte(f.signature, '(') > 0
}

// parseSpan parses "N" or "N:M". Like R8, it takes the ends in either order.
func parseSpan(text []byte) (span, bool) {
	from, to, both := bytes.Cut(text, []byte(":"))
	if !both {
		to = from
	}
	x, errX := strconv.ParseUint(string(bytes.TrimSpace(from)), 10, 31)
	y, errY := strconv.ParseUint(string(bytes.TrimSpace(to)), 10, 31)
	return span{uint32(min(x, y)), uint32(max(x, y))}, errX == nil && errY == nil
}

// maxLine is the highest line number that R8 reads.
const maxLine = math.MaxInt32

// The ids of the notes that need more than copying.
const (
	noteVersion     = "com.android.tools.r8.mapping"
	noteOutline     = "com.android.tools.r8.outline"
	noteCallSite    = "com.android.tools.r8.outlineCallsite"
	noteSynthesized = "com.android.tools.r8.synthesized"
	noteSignature   = "com.android.tools.r8.residualsignature"
)

// A note is a comment that holds a JSON object for retrace.
type note struct {
	ID      string `json:"id"`
	Version string `json:"version,omitempty"`
	// At a call of an outline, Positions leads from the outline's lines to
	// spare lines of the caller, which say where that code came from.
	Positions map[uint32]uint32 `json:"positions,omitempty"`
	// Outline names the callee, as in "La;b(I)V". Early versions of R8 omit it.
	Outline string `json:"outline,omitempty"`

	text []byte
}

// parseNote parses a line if it is a note.
func parseNote(line []byte) (note, bool) {
	n := note{text: line}
	object := bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(line), []byte("#")))
	if !bytes.HasPrefix(object, []byte("{")) {
		return n, false
	}
	if json.Unmarshal(object, &n) != nil {
		// R8 also reads JSON with single quotes, as its documentation writes it.
		n = note{text: line}
		if json.Unmarshal(bytes.ReplaceAll(object, []byte("'"), []byte(`"`)), &n) != nil {
			return note{text: line}, true
		}
	}
	return n, true
}

// A part is a frame, or else any one line of a class.
type part struct {
	frame
	isFrame bool
}

// parse cuts the class into parts. Only methods that are wanted become frames.
func (c *class) parse(wanted func(name []byte) bool) ([]part, error) {
	var parts []part
	open := -1 // the frame that a note here would belong to
	number := c.line - 1
	for line := range bytes.Lines(c.text) {
		number++
		p := part{frame: frame{text: line}}
		content := bytes.TrimSpace(line)
		if isComment(content) {
			if open >= 0 {
				// A version starts another mapping, which a build has appended.
				if n, ok := parseNote(line); ok && n.ID != noteVersion {
					parts[open].notes = append(parts[open].notes, n)
					continue
				}
			}
		} else if left, name := cutArrow(content); number > c.line && bytes.IndexByte(left, '(') >= 0 && wanted(name) {
			if p.frame, p.isFrame = parseFrame(left); !p.isFrame {
				return nil, syntaxError(number, content)
			}
			p.text, p.name, open = line, name, len(parts)
		} else {
			open = -1
		}
		parts = append(parts, p)
	}
	return parts, nil
}

// notesDescribeMethods reports whether the mapping is of version 2.2 or later.
// From then on R8 states a fact about a whole method once, not at every range.
func (f *file) notesDescribeMethods() bool {
	for line := range bytes.Lines(f.header) {
		if n, ok := parseNote(line); ok && n.ID == noteVersion {
			var major, minor int
			_, err := fmt.Sscanf(n.Version, "%d.%d", &major, &minor)
			return err != nil || cmp.Or(major-2, minor-2) >= 0 // the only other name is "experimental"
		}
	}
	return false
}
