package hms

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"
)

// SkewedInfo lists the frequent values of some columns, and the directories that hold them.
// It is written by hand because its third field is a map with list keys, which Go lacks.
type SkewedInfo struct {
	SkewedColNames             []string         `thrift:"skewedColNames,1" json:"skewedColNames"`
	SkewedColValues            [][]string       `thrift:"skewedColValues,2" json:"skewedColValues"`
	SkewedColValueLocationMaps []SkewedLocation `thrift:"skewedColValueLocationMaps,3" json:"skewedColValueLocationMaps"`
}

// SkewedLocation is the directory of the rows that hold Values in the skewed columns.
type SkewedLocation struct {
	Values   []string `json:"values"`
	Location string   `json:"location"`
}

// Read implements thrift.TStruct.
func (p *SkewedInfo) Read(ctx context.Context, in thrift.TProtocol) error {
	if _, err := beginStruct(ctx, in, p); err != nil {
		return err
	}
	for {
		_, kind, id, err := in.ReadFieldBegin(ctx)
		switch {
		case err != nil:
		case kind == thrift.STOP:
			return in.ReadStructEnd(ctx)
		case id == 1 && kind == thrift.LIST:
			p.SkewedColNames, err = readStrings(ctx, in)
		case id == 2 && kind == thrift.LIST:
			p.SkewedColValues, err = readList(ctx, in, func() ([]string, error) { return readStrings(ctx, in) })
		case id == 3 && kind == thrift.MAP:
			err = p.readLocations(ctx, in)
		default:
			err = in.Skip(ctx, kind)
		}
		if err != nil {
			return err
		}
		if err := in.ReadFieldEnd(ctx); err != nil {
			return err
		}
	}
}

func (p *SkewedInfo) readLocations(ctx context.Context, in thrift.TProtocol) error {
	_, _, size, err := in.ReadMapBegin(ctx)
	if err != nil {
		return err
	}
	p.SkewedColValueLocationMaps = []SkewedLocation{}
	for range size {
		var entry SkewedLocation
		if entry.Values, err = readStrings(ctx, in); err != nil {
			return err
		}
		if entry.Location, err = in.ReadString(ctx); err != nil {
			return err
		}
		p.SkewedColValueLocationMaps = append(p.SkewedColValueLocationMaps, entry)
	}
	return in.ReadMapEnd(ctx)
}

func readStrings(ctx context.Context, in thrift.TProtocol) ([]string, error) {
	return readList(ctx, in, func() (string, error) { return in.ReadString(ctx) })
}

func readList[T any](ctx context.Context, in thrift.TProtocol, read func() (T, error)) ([]T, error) {
	_, size, err := in.ReadListBegin(ctx)
	if err != nil {
		return nil, err
	}
	list := []T{}
	for range size {
		item, err := read()
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, in.ReadListEnd(ctx)
}

// Write implements thrift.TStruct.
func (p *SkewedInfo) Write(ctx context.Context, out thrift.TProtocol) error {
	var errs []error
	do := func(results ...error) {
		if err := errors.Join(results...); err != nil {
			errs = append(errs, err)
		}
	}
	writeStrings := func(list []string) {
		do(out.WriteListBegin(ctx, thrift.STRING, len(list)))
		for _, s := range list {
			do(out.WriteString(ctx, s))
		}
		do(out.WriteListEnd(ctx))
	}

	do(out.WriteStructBegin(ctx, "SkewedInfo"), out.WriteFieldBegin(ctx, "skewedColNames", thrift.LIST, 1))
	writeStrings(p.SkewedColNames)
	do(out.WriteFieldEnd(ctx))

	do(out.WriteFieldBegin(ctx, "skewedColValues", thrift.LIST, 2), out.WriteListBegin(ctx, thrift.LIST, len(p.SkewedColValues)))
	for _, values := range p.SkewedColValues {
		writeStrings(values)
	}
	do(out.WriteListEnd(ctx), out.WriteFieldEnd(ctx))

	do(out.WriteFieldBegin(ctx, "skewedColValueLocationMaps", thrift.MAP, 3),
		out.WriteMapBegin(ctx, thrift.LIST, thrift.STRING, len(p.SkewedColValueLocationMaps)))
	for _, entry := range p.SkewedColValueLocationMaps {
		writeStrings(entry.Values)
		do(out.WriteString(ctx, entry.Location))
	}
	do(out.WriteMapEnd(ctx), out.WriteFieldEnd(ctx), out.WriteFieldStop(ctx), out.WriteStructEnd(ctx))
	return errors.Join(errs...)
}

func (p *SkewedInfo) sortedLocations() []SkewedLocation {
	sorted := slices.Clone(p.SkewedColValueLocationMaps)
	slices.SortStableFunc(sorted, func(a, b SkewedLocation) int { return slices.Compare(a.Values, b.Values) })
	return sorted
}

// Equals reports whether both hold the same content, as the generated structs' method of that name does.
func (p *SkewedInfo) Equals(other *SkewedInfo) bool {
	if p == nil || other == nil || p == other {
		return p == other
	}
	return slices.Equal(p.SkewedColNames, other.SkewedColNames) &&
		slices.EqualFunc(p.SkewedColValues, other.SkewedColValues, slices.Equal) &&
		slices.EqualFunc(p.sortedLocations(), other.sortedLocations(), func(a, b SkewedLocation) bool {
			return a.Location == b.Location && slices.Equal(a.Values, b.Values)
		})
}
