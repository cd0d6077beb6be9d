package mapping

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A methodID names a method as the right-hand side of a mapping does.
type methodID struct{ class, name string }

func (m *Method) id() methodID { return methodID{className(m.Class), fromMUTF8(m.Name)} }

// className turns "La/b;" into "a.b".
func className(descriptor string) string {
	name := strings.TrimSuffix(strings.TrimPrefix(descriptor, "L"), ";")
	return strings.ReplaceAll(fromMUTF8(name), "/", ".")
}

// fromMUTF8 joins the surrogate pairs that DEX strings encode half by half.
func fromMUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	half := func(s string) rune { return 0xd000 | rune(s[1]&0x3f)<<6 | rune(s[2]&0x3f) }
	var out []byte
	for s != "" {
		if len(s) >= 6 && s[0] == 0xed && s[3] == 0xed {
			if r := utf16.DecodeRune(half(s), half(s[3:])); r != utf8.RuneError {
				out, s = utf8.AppendRune(out, r), s[6:]
				continue
			}
		}
		out, s = append(out, s[0]), s[1:]
	}
	return string(out)
}

// isWritable reports whether R8 would read the method's names back as names.
// The format has no escapes.
func (m *Method) isWritable() bool {
	id := m.id()
	types, ok := javaTypes(m.Signature, func(class string) string { return class })
	for _, t := range types {
		ok = ok && isName(strings.TrimRight(t, "[]"))
	}
	return ok && isName(id.class) && !unicode.IsDigit(rune(id.class[0])) &&
		(isName(id.name) && !strings.Contains(id.name, ".") || id.name == "<init>" || id.name == "<clinit>")
}

func isName(s string) bool {
	return s != "" && utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		if r < utf8.RuneSelf {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("$-_.", r)
		}
		return !unicode.IsPrint(r)
	})
}

// javaTypes returns the parameter types of a signature and then its result type,
// spelt as in Java, with class names passed through rename.
func javaTypes(signature string, rename func(class string) string) (types []string, ok bool) {
	parameters, result, ok := strings.Cut(strings.TrimPrefix(signature, "("), ")")
	if !ok || result == "" {
		return nil, false
	}
	primitives := [...]string{"void", "boolean", "byte", "short", "char", "int", "long", "float", "double"}
	for rest := parameters + result; rest != ""; {
		element := strings.TrimLeft(rest, "[")
		brackets := strings.Repeat("[]", len(rest)-len(element))
		if element == "" {
			return nil, false
		}
		var name string
		if i := strings.IndexByte("VZBSCIJFD", element[0]); i >= 0 {
			name, rest = primitives[i], element[1:]
		} else if name, rest, ok = strings.Cut(element, ";"); ok && element[0] == 'L' {
			name = rename(className(name))
		} else {
			return nil, false
		}
		types = append(types, name+brackets)
	}
	return types, true
}

// javaSignature spells a method for the left-hand side of a mapping, where
// classes go by their original names.
func (c *composer) javaSignature(m *Method) []byte {
	if c.originals == nil {
		c.originals = make(map[string]string, len(c.file.classes))
		for _, cl := range c.file.classes {
			c.originals[string(cl.name)] = string(cl.original)
		}
	}
	types, _ := javaTypes(m.Signature, func(class string) string {
		if original, ok := c.originals[class]; ok {
			return original
		}
		return class
	})
	last := len(types) - 1
	return []byte(types[last] + " " + fromMUTF8(m.Name) + "(" + strings.Join(types[:last], ",") + ")")
}
