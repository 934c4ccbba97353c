package codec_test

import (
	"slices"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/metastored/metastored/thrift/codec"
	"github.com/metastored/metastored/thrift/hms"
)

func TestRepeatedFieldsAreSharedOnlyOnRequest(t *testing.T) {
	var sent hms.PartitionsResponse
	for _, typ := range []string{"int", "int", "ink", "int"} {
		columns := []*hms.FieldSchema{{Name: "a", Type: "string"}, {Name: "b", Type: typ}}
		sd := &hms.StorageDescriptor{
			Cols: columns, Location: &typ, SerdeInfo: &hms.SerDeInfo{Parameters: map[string]string{"type": typ}},
			SkewedInfo: &hms.SkewedInfo{SkewedColNames: []string{typ}},
		}
		sent.Partitions = append(sent.Partitions, &hms.Partition{Sd: sd})
	}
	data, err := codec.Marshal(&sent)
	if err != nil {
		t.Fatal(err)
	}
	for _, share := range []bool{false, true} {
		in := codec.NewBuffer()
		in.Reset(data)
		in.ShareRepeats = share
		var got hms.PartitionsResponse
		if err := got.Read(t.Context(), in); err != nil || !got.Equals(&sent) {
			t.Fatalf("sharing %t: got %v, %v", share, got, err)
		}
		a, b := got.Partitions[0].Sd, got.Partitions[1].Sd
		if shared := []bool{a.Cols[0] == b.Cols[0], a.SerdeInfo == b.SerdeInfo, a.SkewedInfo == b.SkewedInfo}; slices.Contains(shared, !share) {
			t.Errorf("sharing %t, but shared is %v", share, shared)
		}
	}
}

func TestSkippingRepeatedColumnsEndsWhereTheValueDoes(t *testing.T) {
	var sent hms.PartitionsResponse
	for _, last := range []string{"int", "int", "bigint", "bigint", "int"} {
		columns := append(slices.Repeat([]*hms.FieldSchema{{Name: "a", Type: "string"}}, 5), &hms.FieldSchema{Name: "b", Type: last})
		sent.Partitions = append(sent.Partitions, &hms.Partition{Sd: &hms.StorageDescriptor{Cols: columns}})
	}
	data, err := codec.Marshal(&sent)
	if err != nil {
		t.Fatal(err)
	}
	in := codec.NewBuffer()
	for size := range len(data) + 1 {
		in.Reset(data[:size])
		if err := in.Skip(t.Context(), thrift.STRUCT); (err == nil) != (size == len(data)) || err == nil && in.Offset() != size {
			t.Fatalf("%d of %d bytes: stopped at %d with %v", size, len(data), in.Offset(), err)
		}
	}
}
