package dex

// A run is a series of words, stride bytes apart, that each hold the offset of
// an item in the target section.
type run struct {
	at, count, stride uint32
	target            kind
	optional          bool // an offset may be 0
}

// links visits the offsets that a section holds into sections that are copied
// whole. It is the one description of them: parsing checks what it visits, and
// writing relocates the same.
func (f *File) links(k kind, visit func(run) error) error {
	s := f.sections[k]
	switch k {
	case stringIDs:
		return visit(run{s.off, s.count, 4, stringData, false})
	case protoIDs:
		return visit(run{s.off + 8, s.count, protoIDSize, typeLists, true})
	case callSiteIDs:
		return visit(run{s.off, s.count, 4, encodedArrays, false})
	case classDefs:
		return visitAll(visit,
			run{s.off + classInterfacesField, s.count, classDefSize, typeLists, true},
			run{s.off + classAnnotationsField, s.count, classDefSize, annotationDirs, true},
			run{s.off + classValuesField, s.count, classDefSize, encodedArrays, true})
	case annotationSetLists:
		return f.offsetLists(k, func(at, n uint32) error { return visit(run{at + 4, n, 4, annotationSets, true}) })
	case annotationSets:
		return f.offsetLists(k, func(at, n uint32) error { return visit(run{at + 4, n, 4, annotations, false}) })
	case annotationDirs:
		return f.directories(func(d directory) error {
			return visitAll(visit,
				run{d.off, 1, 4, annotationSets, true},
				run{d.entry(0) + 4, d.fields + d.methods, 8, annotationSets, false},
				run{d.entry(d.fields+d.methods) + 4, d.params, 8, annotationSetLists, false})
		})
	}
	return nil
}

func visitAll(visit func(run) error, runs ...run) error {
	for _, r := range runs {
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

// checkLinks makes sure that each offset of a run leaves room for an item.
func (f *File) checkLinks(r run) error {
	target, info := &f.sections[r.target], &kinds[r.target]
	for i := range r.count {
		at := r.at + i*r.stride
		off := f.u32(at)
		if off == 0 && r.optional {
			continue
		}
		if !target.holds(off, info.minSize) || info.aligned && off%4 != 0 {
			return errorAt(at, "%#x is not the offset of an item in the %v section", off, r.target)
		}
	}
	return nil
}

// offsetLists visits the items of a section that are each a count n and n offsets.
func (f *File) offsetLists(k kind, visit func(at, n uint32) error) error {
	s := &f.sections[k]
	at := s.off
	for range s.count {
		if !s.holds(at, 4) || f.u32(at) > (s.end-at-4)/4 {
			return errorAt(at, "an %v overruns its section", k)
		}
		n := f.u32(at)
		if err := visit(at, n); err != nil {
			return err
		}
		at += 4 + 4*n
	}
	return nil
}

// A directory is an annotations_directory_item: the offset of the class's
// annotations, three counts, and that many pairs of a member id and an offset.
type directory struct{ off, fields, methods, params uint32 }

func (d directory) entry(i uint32) uint32 { return d.off + 16 + 8*i }

func (f *File) directories(visit func(directory) error) error {
	s := &f.sections[annotationDirs]
	at := s.off
	for range s.count {
		if !s.holds(at, 16) {
			return errorAt(at, "an annotation directory overruns its section")
		}
		d := directory{at, f.u32(at + 4), f.u32(at + 8), f.u32(at + 12)}
		entries := uint64(d.fields) + uint64(d.methods) + uint64(d.params)
		if entries > uint64(s.end-d.entry(0))/8 {
			return errorAt(at, "an annotation directory of %d entries overruns its section", entries)
		}
		if err := visit(d); err != nil {
			return err
		}
		at = d.entry(uint32(entries))
	}
	return nil
}
