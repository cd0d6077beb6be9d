package effects

import (
	"bytes"
	"strings"

	"github.com/dexopt/dexopt/dex"
	"github.com/dexopt/dexopt/dex/link"
	"github.com/dexopt/dexopt/lvn"
	"github.com/dexopt/dexopt/mir"
)

// The core library has no bodies here, so what its commonest methods do is
// stated. Each is static, a constructor or final, and touches no field that an
// app can name. An overload counts only if it cannot call back into the app,
// which is to say that its parameters are primitives, strings or primitive
// arrays, unless the table spells them out.

// A behaviour is an index into behaviours.
type behaviour uint8

const (
	unknown       behaviour = iota
	quiet                   // may allocate or throw, but writes nothing visible
	makes                   // quiet, and never returns null
	makesFresh              // quiet, and returns a new array
	chains                  // quiet, and returns its receiver
	chainsAnyhow            // may do anything, but returns its receiver
	computes                // the same operands give the same outcome
	total                   // computes, and never throws
	totalNonNull            // total, and never returns null
	requires                // returns operand 0, and throws only if that is null
	copiesArray             // System.arraycopy
	fillsArray              // Arrays.fill
	comparesArray           // Arrays.equals
	collects                // may do anything, and runs the garbage collector
)

var allArrays = lvn.Clobbers{Arrays: mir.AllKinds}

var behaviours = [...]lvn.Effects{
	makes:         {Result: lvn.Result{NonNull: true}},
	makesFresh:    {Result: lvn.Result{From: lvn.FromFresh, NonNull: true}},
	chains:        {Result: lvn.Result{From: lvn.FromArg}},
	chainsAnyhow:  {Result: lvn.Result{From: lvn.FromArg}, Writes: lvn.Clobbers{Any: true}, Escapes: lvn.AllArgs},
	computes:      {Repeatable: true},
	total:         {Repeatable: true, Harmless: true},
	totalNonNull:  {Repeatable: true, Harmless: true, Result: lvn.Result{NonNull: true}},
	requires:      {Repeatable: true, Harmless: true, NonNull: 1 << 0, Result: lvn.Result{From: lvn.FromArg}},
	copiesArray:   {NonNull: 1<<0 | 1<<2, Modifies: 1 << 2, ArgWrites: allArrays},
	fillsArray:    {NonNull: 1 << 0, Modifies: 1 << 0, ArgWrites: allArrays},
	comparesArray: {Repeatable: true, Reads: allArrays},
	collects:      {Writes: lvn.Clobbers{Any: true}, Escapes: lvn.AllArgs},
}

// A coreID is a behaviour and the sort of call that it is for.
type coreID uint8

const (
	isStatic      coreID = 1 << 7
	isConstructor coreID = 1 << 6
)

func (id coreID) effects(call mir.Call) *lvn.Effects {
	want := mir.Virtual
	if id&isStatic != 0 {
		want = mir.Static
	} else if id&isConstructor != 0 {
		want = mir.Direct
	}
	if call != want {
		return &lvn.Unknown
	}
	return &behaviours[id&^(isStatic|isConstructor)]
}

// A coreRule covers the methods of some classes in java.*, by name.
type coreRule struct {
	classes, names string
	id             coreID
	// params is the parameters' descriptors, "*" for any, or "" for any that cannot call back.
	params string
	// shorties lists the overloads that exist, where a call may be removed unseen.
	shorties string
}

const (
	numbers = "lang/Byte lang/Short lang/Integer lang/Long lang/Float lang/Double"
	maths   = "lang/Math lang/StrictMath"
	object  = "Ljava/lang/Object;"
	str     = "Ljava/lang/String;"
)

func static(b behaviour) coreID { return coreID(b) | isStatic }

// The first rule that matches counts. Long.signum and Double.isNaN are left out
// on purpose: R8 plants unused calls of them to get round faults of devices.
var coreRules = [...]coreRule{
	{classes: "lang/Object lang/Number lang/Enum lang/StringBuilder io/InputStream io/OutputStream", names: "<init>", id: coreID(quiet) | isConstructor},
	{classes: "util/ArrayList util/LinkedList util/HashMap util/HashSet", names: "<init>", id: coreID(quiet) | isConstructor},
	{classes: "lang/StringBuilder", names: "append insert delete deleteCharAt replace reverse appendCodePoint", id: coreID(chains)},
	{classes: "lang/StringBuilder lang/StringBuffer", names: "append insert", id: coreID(chainsAnyhow), params: "*"},
	{classes: "lang/StringBuilder", names: "toString substring", id: coreID(makes)},
	{classes: "lang/StringBuilder", names: "length charAt setLength setCharAt indexOf", id: coreID(quiet)},
	{classes: "lang/String", names: "length hashCode", id: coreID(total), shorties: "I"},
	{classes: "lang/String", names: "isEmpty", id: coreID(total), shorties: "Z"},
	{classes: "lang/String", names: "equals", id: coreID(total), params: object, shorties: "ZL"},
	{classes: "lang/String", names: "charAt codePointAt indexOf lastIndexOf startsWith endsWith compareTo equalsIgnoreCase regionMatches", id: coreID(computes)},
	{classes: "lang/String", names: "substring concat trim replace intern toCharArray", id: coreID(makes)},
	{classes: "lang/String lang/Boolean lang/Character " + numbers, names: "valueOf toString toHexString", id: static(makes)},
	{classes: "lang/Boolean", names: "booleanValue", id: coreID(total), shorties: "Z"},
	{classes: "lang/Character", names: "charValue", id: coreID(total), shorties: "C"},
	{classes: numbers, names: "byteValue", id: coreID(total), shorties: "B"},
	{classes: numbers, names: "shortValue", id: coreID(total), shorties: "S"},
	{classes: numbers, names: "intValue", id: coreID(total), shorties: "I"},
	{classes: numbers, names: "longValue", id: coreID(total), shorties: "J"},
	{classes: numbers, names: "floatValue", id: coreID(total), shorties: "F"},
	{classes: numbers, names: "doubleValue", id: coreID(total), shorties: "D"},
	{classes: "lang/Integer", names: "bitCount numberOfLeadingZeros numberOfTrailingZeros highestOneBit lowestOneBit reverse reverseBytes", id: static(total), shorties: "II"},
	{classes: "lang/Integer", names: "rotateLeft rotateRight", id: static(total), shorties: "III"},
	{classes: "lang/Long", names: "bitCount numberOfLeadingZeros numberOfTrailingZeros", id: static(total), shorties: "IJ"},
	{classes: "lang/Long", names: "rotateLeft rotateRight", id: static(total), shorties: "JJI"},
	{classes: "lang/Float", names: "isNaN isInfinite", id: static(total), shorties: "ZF"},
	{classes: "lang/Float", names: "floatToIntBits floatToRawIntBits", id: static(total), shorties: "IF"},
	{classes: "lang/Float", names: "intBitsToFloat", id: static(total), shorties: "FI"},
	{classes: "lang/Double", names: "isInfinite", id: static(total), shorties: "ZD"},
	{classes: "lang/Double", names: "doubleToLongBits doubleToRawLongBits", id: static(total), shorties: "JD"},
	{classes: "lang/Double", names: "longBitsToDouble", id: static(total), shorties: "DJ"},
	{classes: maths, names: "abs", id: static(total), shorties: "II JJ FF DD"},
	{classes: maths, names: "min max", id: static(total), shorties: "III JJJ FFF DDD"},
	{classes: maths, names: "round", id: static(total), shorties: "IF JD"},
	{classes: maths, names: "signum", id: static(total), shorties: "FF DD"},
	{classes: maths, names: "floor ceil rint sqrt cbrt exp log log10 sin cos tan asin acos atan toRadians toDegrees", id: static(total), shorties: "DD"},
	{classes: maths, names: "pow hypot atan2", id: static(total), shorties: "DDD"},
	{classes: "lang/System", names: "arraycopy", id: static(copiesArray), params: object + "I" + object + "II"},
	{classes: "lang/System", names: "gc", id: static(collects)},
	{classes: "lang/Runtime", names: "gc", id: coreID(collects)},
	{classes: "util/Arrays", names: "fill", id: static(fillsArray)},
	{classes: "util/Arrays", names: "equals", id: static(comparesArray)},
	{classes: "util/Arrays", names: "copyOf copyOfRange", id: static(makesFresh)},
	{classes: "util/Objects", names: "requireNonNull", id: static(requires), params: object, shorties: "LL"},
	{classes: "util/Objects", names: "requireNonNull", id: static(requires), params: object + str, shorties: "LLL"},
}

// findCore returns the behaviours of the methods that a file refers to.
func findCore(p *link.Program, unit *link.Unit) []coreID {
	file := unit.File
	ids := make([]coreID, file.NumMethods())
	for _, rule := range coreRules {
		for class := range strings.FieldsSeq(rule.classes) {
			t, ok := file.FindType("Ljava/" + class + ";")
			if !ok {
				continue
			}
			for id, end := file.MethodsOf(t); id < end; id++ {
				if ids[id] == 0 && rule.matches(file, file.Method(id)) {
					ids[id] = rule.id
				}
			}
		}
	}
	findInherited(p, unit, ids)
	return ids
}

func (r *coreRule) matches(file *dex.File, ref dex.MethodRef) bool {
	if !isListed(file.String(ref.Name), r.names) || r.shorties != "" && !isListed(file.Shorty(ref.Proto), r.shorties) {
		return false
	}
	if r.params == "*" {
		return true
	}
	params, rest := file.Proto(ref.Proto).Params, r.params
	for i := range params.Len() {
		descriptor, ok := file.Descriptor(params.At(i)), false
		if r.params == "" {
			ok = len(bytes.TrimPrefix(descriptor, []byte("["))) == 1 || string(descriptor) == str
		} else {
			rest, ok = strings.CutPrefix(rest, string(descriptor))
		}
		if !ok {
			return false
		}
	}
	return rest == ""
}

func isListed(word []byte, list string) bool {
	for candidate := range strings.SplitSeq(list, " ") {
		if candidate == string(word) {
			return true
		}
	}
	return false
}

// findInherited adds the final methods that a call may name through any subclass.
func findInherited(p *link.Program, unit *link.Unit, ids []coreID) {
	file, enum := unit.File, p.Lookup("Ljava/lang/Enum;")
	name := func(s string) dex.StringID {
		if id, ok := file.FindString(s); ok {
			return id
		}
		return dex.NoIndex
	}
	getClass, ordinal, enumName, clone := name("getClass"), name("ordinal"), name("name"), name("clone")
	for i := range ids {
		ref := file.Method(dex.MethodID(i))
		if ref.Name != getClass && ref.Name != ordinal && ref.Name != enumName && ref.Name != clone {
			continue
		}
		proto, class := file.Proto(ref.Proto), unit.Types[ref.Class]
		switch result := unit.Types[proto.Return]; {
		case proto.Params.Len() > 0:
		case ref.Name == clone && result == link.Object && p.Elem(class) != 0:
			ids[i] = coreID(makesFresh)
		case !p.Loadable(class) || p.IsInterface(class):
		case ref.Name == getClass && result == link.Class:
			ids[i] = coreID(totalNonNull)
		case (ref.Name == ordinal && result == link.Int || ref.Name == enumName && result == link.String) && p.Subtype(class, enum):
			ids[i] = coreID(total)
		}
	}
}
