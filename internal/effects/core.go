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
	totalNonNull            //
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
	comparesArray: {Repeatable: true, Harmless: true, Reads: allArrays},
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
}

const (
	boxes  = "lang/Boolean lang/Byte lang/Character lang/Short lang/Integer lang/Long lang/Float lang/Double"
	object = "Ljava/lang/Object;"
	str    = "Ljava/lang/String;"
)

func static(b behaviour) coreID { return coreID(b) | isStatic }

// The first rule that matches counts. Long.signum is left out on purpose: R8
// plants an unused call of it to get round a compiler fault.
var coreRules = [...]coreRule{
	{"lang/Object lang/Number lang/Enum lang/StringBuilder io/InputStream io/OutputStream util/ArrayList util/LinkedList util/HashMap util/HashSet", "<init>", coreID(quiet) | isConstructor, ""},
	{"lang/StringBuilder", "append insert delete deleteCharAt replace reverse appendCodePoint", coreID(chains), ""},
	{"lang/StringBuilder lang/StringBuffer", "append insert", coreID(chainsAnyhow), "*"},
	{"lang/StringBuilder", "toString substring", coreID(makes), ""},
	{"lang/StringBuilder", "length charAt setLength setCharAt indexOf", coreID(quiet), ""},
	{"lang/String", "length isEmpty hashCode", coreID(total), ""},
	{"lang/String", "equals", coreID(total), object},
	{"lang/String", "charAt codePointAt indexOf lastIndexOf startsWith endsWith compareTo equalsIgnoreCase regionMatches", coreID(computes), ""},
	{"lang/String", "substring concat trim replace intern", coreID(makes), ""},
	{"lang/String", "toCharArray", coreID(makes), ""},
	{"lang/String " + boxes, "valueOf toString toHexString", static(makes), ""},
	{boxes, "booleanValue byteValue charValue shortValue intValue longValue floatValue doubleValue", coreID(total), ""},
	{"lang/Integer lang/Long", "bitCount numberOfLeadingZeros numberOfTrailingZeros highestOneBit lowestOneBit rotateLeft rotateRight reverse reverseBytes", static(total), ""},
	{"lang/Float lang/Double", "isNaN isInfinite floatToIntBits floatToRawIntBits intBitsToFloat doubleToLongBits doubleToRawLongBits longBitsToDouble", static(total), ""},
	{"lang/Math lang/StrictMath", "abs min max floor ceil rint round signum sqrt cbrt pow exp log log10 hypot sin cos tan asin acos atan atan2 toRadians toDegrees", static(total), ""},
	{"lang/System", "arraycopy", static(copiesArray), object + "I" + object + "II"},
	{"lang/System", "gc", static(collects), ""},
	{"lang/Runtime", "gc", coreID(collects), ""},
	{"util/Arrays", "fill", static(fillsArray), ""},
	{"util/Arrays", "equals", static(comparesArray), ""},
	{"util/Arrays", "copyOf copyOfRange", static(makesFresh), ""},
	{"util/Objects", "requireNonNull", static(requires), object},
	{"util/Objects", "requireNonNull", static(requires), object + str},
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
	name, listed := file.String(ref.Name), false
	for candidate := range strings.FieldsSeq(r.names) {
		listed = listed || candidate == string(name)
	}
	if !listed || r.params == "*" {
		return listed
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
