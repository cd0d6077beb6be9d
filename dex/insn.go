package dex

import "fmt"

// An Opcode is the low byte of an instruction's first code unit.
type Opcode uint8

// The values of the opcode table's throws column.
const (
	safe   = false
	throws = true
)

// String returns the mnemonic, as smali spells it.
func (op Opcode) String() string {
	if !op.Valid() {
		return fmt.Sprintf("unused-%02x", uint8(op))
	}
	return opcodes[op].name
}

// Valid reports whether the opcode may appear in a DEX file.
func (op Opcode) Valid() bool { return opcodes[op].size != 0 }

// Format returns the layout of the opcode's operands.
func (op Opcode) Format() Format { return opcodes[op].format }

// Size returns the length of an instruction in code units, or 0 if the opcode is unused.
func (op Opcode) Size() int { return int(opcodes[op].size) }

// CanThrow reports whether ART flags the opcode as throwing, whatever its operands.
func (op Opcode) CanThrow() bool { return opcodes[op].throws }

// IndexKind returns the pool that [Insn.Index] refers to.
func (op Opcode) IndexKind() IndexKind { return opcodes[op].index }

// An IndexKind names the pool that an instruction refers to.
type IndexKind uint8

// The pools.
const (
	IndexNone IndexKind = iota
	IndexString
	IndexType
	IndexField
	IndexMethod
	IndexProto
	IndexCallSite
	IndexMethodHandle
)

// A Format is an instruction layout. As in the Dalvik specification, its name
// gives the size in code units, the number of registers and the kind of any
// other operand.
type Format uint8

// The formats, with the fields of [Insn] that each uses and their widths in bits.
const (
	FormatNone Format = iota // an unused opcode
	Format10x                // no operands
	Format12x                // A:4, B:4
	Format11n                // A:4, Lit:4
	Format11x                // A:8
	Format10t                // Lit:8
	Format20t                // Lit:16
	Format22x                // A:8, B:16
	Format21t                // A:8, Lit:16
	Format21s                // A:8, Lit:16
	Format21h                // A:8, the top 16 bits of Lit
	Format21c                // A:8, Index:16
	Format23x                // A:8, B:8, C:8
	Format22b                // A:8, B:8, Lit:8
	Format22t                // A:4, B:4, Lit:16
	Format22s                // A:4, B:4, Lit:16
	Format22c                // A:4, B:4, Index:16
	Format30t                // Lit:32
	Format32x                // A:16, B:16
	Format31i                // A:8, Lit:32
	Format31t                // A:8, Lit:32
	Format31c                // A:8, Index:32
	Format35c                // Argc (at most 5), Args:4, Index:16
	Format3rc                // Argc:8, A:16, Index:16
	Format45cc               // as 35c, and Proto:16
	Format4rcc               // as 3rc, and Proto:16
	Format51l                // A:8, Lit:64
)

// An Insn is a decoded instruction. Fields that its format lacks are zero.
type Insn struct {
	Op      Opcode
	Size    uint8     // in code units
	Argc    uint8     // argument words of a call or filled-new-array
	A, B, C uint16    // registers in the order that smali writes them; A is the first of a range
	Args    [5]uint16 // registers of a call that is not a range; the first Argc count
	Proto   uint16    // prototype of an invoke-polymorphic
	Index   uint32    // pool index
	Lit     int64     // literal, sign-extended and shifted into place; or branch or payload offset in units
}

// Units is a sequence of little-endian 16-bit code units. A pc counts units.
type Units []byte

// Len returns the number of code units.
func (u Units) Len() int { return len(u) >> 1 }

// At returns the code unit at pc.
func (u Units) At(pc int) uint16 { return le.Uint16(u[2*pc:]) }

func (u Units) int32At(pc int) int32 { return int32(le.Uint32(u[2*pc:])) }

// Decode reads the instruction at pc. It returns false for an unused opcode, a
// truncated instruction or a list of over five arguments. A payload decodes as
// [Nop], so ask [Units.PayloadSize] first.
func (u Units) Decode(pc int, in *Insn) bool {
	if uint(pc) >= uint(u.Len()) {
		return false
	}
	u = u[2*pc:]
	op, hi := Opcode(u[0]), u[1]
	info := &opcodes[op]
	if 2*int(info.size) > len(u) {
		return false
	}
	*in = Insn{Op: op, Size: info.size}
	switch info.format {
	case FormatNone:
		return false
	case Format12x:
		in.A, in.B = uint16(hi&15), uint16(hi>>4)
	case Format11n:
		in.A, in.Lit = uint16(hi&15), int64(int8(hi)>>4)
	case Format11x:
		in.A = uint16(hi)
	case Format10t:
		in.Lit = int64(int8(hi))
	case Format20t:
		in.Lit = int64(int16(u.At(1)))
	case Format22x:
		in.A, in.B = uint16(hi), u.At(1)
	case Format21t, Format21s:
		in.A, in.Lit = uint16(hi), int64(int16(u.At(1)))
	case Format21h:
		in.A, in.Lit = uint16(hi), int64(int16(u.At(1)))<<high16Shift(op)
	case Format21c:
		in.A, in.Index = uint16(hi), uint32(u.At(1))
	case Format23x:
		in.A, in.B, in.C = uint16(hi), uint16(u[2]), uint16(u[3])
	case Format22b:
		in.A, in.B, in.Lit = uint16(hi), uint16(u[2]), int64(int8(u[3]))
	case Format22t, Format22s:
		in.A, in.B, in.Lit = uint16(hi&15), uint16(hi>>4), int64(int16(u.At(1)))
	case Format22c:
		in.A, in.B, in.Index = uint16(hi&15), uint16(hi>>4), uint32(u.At(1))
	case Format30t:
		in.Lit = int64(u.int32At(1))
	case Format32x:
		in.A, in.B = u.At(1), u.At(2)
	case Format31i, Format31t:
		in.A, in.Lit = uint16(hi), int64(u.int32At(1))
	case Format31c:
		in.A, in.Index = uint16(hi), uint32(u.int32At(1))
	case Format45cc:
		in.Proto = u.At(3)
		fallthrough
	case Format35c:
		regs := u.At(2)
		in.Argc, in.Index = hi>>4, uint32(u.At(1))
		in.Args = [5]uint16{regs & 15, regs >> 4 & 15, regs >> 8 & 15, regs >> 12, uint16(hi & 15)}
		return in.Argc <= 5
	case Format4rcc:
		in.Proto = u.At(3)
		fallthrough
	case Format3rc:
		in.Argc, in.Index, in.A = hi, uint32(u.At(1)), u.At(2)
	case Format51l:
		in.A, in.Lit = uint16(hi), int64(le.Uint64(u[2:]))
	}
	return true
}

func high16Shift(op Opcode) uint {
	if op == ConstWideHigh16 {
		return 48
	}
	return 16
}

// Append encodes an instruction in the format of in.Op, which must be valid and
// wide enough for the operands. It ignores in.Size.
func (u Units) Append(in *Insn) Units {
	info := &opcodes[in.Op]
	var hi uint16   // the byte beside the opcode
	var rest uint64 // the units that follow
	switch info.format {
	case Format12x:
		hi = in.A | in.B<<4
	case Format11n:
		hi = in.A | uint16(in.Lit)<<4
	case Format11x:
		hi = in.A
	case Format10t:
		hi = uint16(in.Lit)
	case Format20t, Format30t:
		rest = uint64(in.Lit)
	case Format22x:
		hi, rest = in.A, uint64(in.B)
	case Format21t, Format21s, Format31i, Format31t, Format51l:
		hi, rest = in.A, uint64(in.Lit)
	case Format21h:
		hi, rest = in.A, uint64(in.Lit>>high16Shift(in.Op))
	case Format21c, Format31c:
		hi, rest = in.A, uint64(in.Index)
	case Format23x:
		hi, rest = in.A, uint64(in.B|in.C<<8)
	case Format22b:
		hi, rest = in.A, uint64(in.B)|uint64(in.Lit)<<8
	case Format22t, Format22s:
		hi, rest = in.A|in.B<<4, uint64(in.Lit)
	case Format22c:
		hi, rest = in.A|in.B<<4, uint64(in.Index)
	case Format32x:
		rest = uint64(in.A) | uint64(in.B)<<16
	case Format35c, Format45cc:
		var regs uint32
		for i, r := range in.Args[:in.Argc] {
			regs |= uint32(r) << (4 * i)
		}
		hi = uint16(in.Argc)<<4 | uint16(regs>>16)
		rest = uint64(in.Index) | uint64(uint16(regs))<<16 | uint64(in.Proto)<<32
	case Format3rc, Format4rcc:
		hi, rest = uint16(in.Argc), uint64(in.Index)|uint64(in.A)<<16|uint64(in.Proto)<<32
	}
	u = append(u, byte(in.Op), byte(hi))
	for range int(info.size) - 1 {
		u = le.AppendUint16(u, uint16(rest))
		rest >>= 16
	}
	return u
}
