package dexopt

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dexopt/dexopt/dex"
	"github.com/dexopt/dexopt/internal/mapping"
)

// ErrMapping is wrapped by errors about Options.Mapping.
var ErrMapping = errors.New("unusable mapping")

// renumbering decides which methods may show new line numbers, for a mapping to undo.
type renumbering struct {
	input   []byte
	movable func(mapping.Method) bool // nil if no mapping is written
}

func newRenumbering(app *App, options *Options) (*renumbering, error) {
	r := &renumbering{input: options.Mapping}
	if !options.WriteMapping {
		return r, nil
	}
	var err error
	if r.input == nil && app.Archive != nil {
		if r.input, err = app.Archive.Mapping(); err != nil {
			return nil, err
		}
	}
	if r.movable, err = mapping.Movable(r.input); err == nil && options.Mapping != nil {
		err = checkBuild(app, mapping.ID(r.input))
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMapping, err)
	}
	return r, nil
}

// checkBuild refuses the mapping of another build, if both sides name theirs.
func checkBuild(app *App, id string) error {
	var ids []string
	for _, in := range app.inputs() {
		if marker, ok := in.File.Marker(); ok && marker.MapID != "" {
			ids = append(ids, marker.MapID)
		}
	}
	if id == "" || len(ids) == 0 || slices.Contains(ids, id) {
		return nil
	}
	return fmt.Errorf("it is for the build %q, but the app is the build %q", id, ids[0])
}

// mayRenumber reports whether a mapping can tell m's frames from all others. A
// frame names only a class, a method and a line.
func (r *renumbering) mayRenumber(m *Method) bool {
	if r.movable == nil || m.Unit.Defs[m.Index] == 0 {
		return false
	}
	// A class's method ids are sorted by name, so its namesakes are next to it.
	file, id := m.Unit.File, m.def().ID
	self := file.Method(id)
	isNamesake := func(other int) bool {
		if other < 0 || other >= file.NumMethods() {
			return false
		}
		ref := file.Method(dex.MethodID(other))
		return ref.Class == self.Class && ref.Name == self.Name
	}
	if (isNamesake(int(id)-1) || isNamesake(int(id)+1)) && slices.ContainsFunc(file.Classes[m.def().Class].Methods, func(other dex.MethodDef) bool {
		return other.ID != id && other.Access&dex.AccAbstract == 0 && isNamesake(int(other.ID))
	}) {
		return false
	}
	return r.movable(describe(file, m.def()))
}

func describe(file *dex.File, def *dex.MethodDef) mapping.Method {
	ref := file.Method(def.ID)
	proto, signature := file.Proto(ref.Proto), []byte{'('}
	for i := range proto.Params.Len() {
		signature = append(signature, file.Descriptor(proto.Params.At(i))...)
	}
	m := mapping.Method{
		Class: string(file.Descriptor(ref.Class)), Name: string(file.String(ref.Name)),
		Signature: string(append(append(signature, ')'), file.Descriptor(proto.Return)...)),
	}
	if source := file.Classes[def.Class].SourceFile; source != dex.NoIndex {
		m.SourceFile = string(file.String(source))
	}
	return m
}
