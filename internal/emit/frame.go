package emit

import (
	"math/bits"

	"github.com/dexopt/dexopt/internal/buf"
	"github.com/dexopt/dexopt/ssa"
)

// A frame records which registers are taken in each slot of a method.
type frame struct {
	size   int // in registers; the parameters are the last
	params int // the first of them
	words  int // of one slot's set
	slots  int
	// scratch is the low registers that only temporaries may have.
	scratch uint64
	busy    []uint64 // by word, then slot
	number  []uint16 // by register: what it is called once unused ones are dropped
}

func (fr *frame) reset(locals, ins, slots int) {
	fr.size, fr.params, fr.slots = locals+ins, locals, slots
	fr.words = fr.size/64 + 1
	fr.busy = buf.Zeroed(fr.busy, fr.words*slots)
}

func (fr *frame) word(w int, r ssa.Range) []uint64 {
	return fr.busy[w*fr.slots+int(r.From) : w*fr.slots+int(r.To)+1]
}

// taken returns the registers of one word that are taken anywhere in r.
func (fr *frame) taken(w int, r ssa.Range) (set uint64) {
	for _, busy := range fr.word(w, r) {
		set |= busy
	}
	return set
}

// starts returns the registers of one word at which a value of some width can
// start, given those that are taken.
func (fr *frame) starts(w int, taken uint64, width int) uint64 {
	free := ^taken & below(fr.size-64*w)
	if width == 2 {
		free &= free >> 1
	}
	return free
}

// below returns the set of the first n registers.
func below(n int) uint64 {
	if n >= 64 {
		return ^uint64(0)
	}
	return 1<<max(n, 0) - 1
}

// within returns the registers, of the first 64, at which a value of some width
// is wholly within a reach.
func within(reach, width int) uint64 { return below(reach + 1 - width) }

func lowest(set uint64) int { return bits.TrailingZeros64(set) }

func (fr *frame) isFree(reg, width int, r ssa.Range) bool {
	for ; width > 0; reg, width = reg+1, width-1 {
		if reg >= fr.size || fr.taken(reg>>6, r)>>(reg&63)&1 != 0 {
			return false
		}
	}
	return true
}

func (fr *frame) take(reg, width int, r ssa.Range) {
	if reg&63+width > 64 {
		fr.take(reg+1, 1, r)
	}
	set, slots := below(width)<<(reg&63), fr.word(reg>>6, r)
	for i := range slots {
		slots[i] |= set
	}
}

func (fr *frame) release(reg, width int, r ssa.Range) {
	if reg&63+width > 64 {
		fr.release(reg+1, 1, r)
	}
	set, slots := below(width)<<(reg&63), fr.word(reg>>6, r)
	for i := range slots {
		slots[i] &^= set
	}
}

// compact numbers the registers that are ever taken, and returns their count.
// Neighbours stay neighbours, and none gets a higher number.
func (fr *frame) compact() (count int) {
	fr.number = buf.Raw(fr.number, fr.size)
	for w := range fr.words {
		for used := fr.taken(w, ssa.Range{To: ssa.Slot(fr.slots - 1)}); used != 0; used &= used - 1 {
			fr.number[64*w+lowest(used)] = uint16(count)
			count++
		}
	}
	return count
}

func at(slot ssa.Slot) ssa.Range { return ssa.Range{From: slot, To: slot} }
