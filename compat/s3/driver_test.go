//go:build compat

package s3

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/metastored/metastored/compat/peers"
	"github.com/metastored/metastored/warehouse"
	"github.com/metastored/metastored/warehouse/fstest"
)

func TestFilesystem(t *testing.T) {
	fstest.Run(t, open(t, strings.Replace(newRoot(), "s3:", "s3a:", 1), "").W)
}

func TestLargeObjectsGoInParts(t *testing.T) {
	var reads atomic.Int32
	d, content := open(t, newRoot(), proxy(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Header.Get("Range") != "" {
			reads.Add(1)
		}
		store.ServeHTTP(w, r)
	})), make([]byte, 33<<20+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	d.Write("a", string(content))
	id := d.Stat("a").ID
	d.Must(d.W.Rename(t.Context(), d.At("a"), d.At("b")))
	if got, err := io.ReadAll(iotest.HalfReader(d.Open("b"))); err != nil || !bytes.Equal(got, content) || d.Stat("b").ID != id {
		t.Errorf("read %d bytes, %v; the id was %d and is %d", len(got), err, id, d.Stat("b").ID)
	}
	if reads.Load() > 12 {
		t.Errorf("reading from start to end took %d requests", reads.Load())
	}
	wantObjects(d, "b")
}

func TestOnlyOneOfTwoRacingWritersWins(t *testing.T) {
	d := open(t, newRoot(), "")
	d.Mkdir(".")
	late, err := d.W.Create(t.Context(), d.At("file"))
	d.Must(err)
	d.Write("file", "first")
	_, err = io.WriteString(late, "second")
	d.Fails(errors.Join(err, late.Close()), fs.ErrExist)
	if got := d.Read("file"); got != "first" {
		t.Errorf("the file holds %q", got)
	}
}

func TestATransferTakesOnlyWhatItSaw(t *testing.T) {
	d := open(t, newRoot(), "")
	for _, name := range []string{"t/a+b c%20é", "t/d=1/rows", "t/replaced", "t/" + warehouse.StagePrefix + "1/new", "t.old", "t2/rows"} {
		put(d, name, "old")
	}
	transfers := []warehouse.Transfer{{From: d.At("t"), To: d.At("u"), Stamp: 7}}
	_, err := d.W.Copy(t.Context(), transfers)
	d.Must(err)
	put(d, "u/d=1/engines", "new")
	d.Must(d.W.RemoveCopies(t.Context(), transfers))
	wantObjects(d.Sub("u"), "d=1/engines")
	_, err = d.W.Copy(t.Context(), transfers)
	d.Fails(err, fs.ErrExist)

	transfers[0].To = d.At("v")
	originals, err := d.W.Copy(t.Context(), transfers)
	d.Must(err)
	put(d, "t/replaced", "new")
	put(d, "t/d=1/late", "new")
	d.Must(d.W.RemoveOriginals(t.Context(), originals))
	wantObjects(d, "t.old", "t/"+warehouse.StagePrefix+"1/new", "t/d=1/late", "t/replaced", "t2/rows", "u/d=1/engines", "v/a+b c%20é", "v/d=1/rows", "v/replaced")
}

func TestACopyKeepsWhatDescribesTheObject(t *testing.T) {
	for _, size := range []int{1, 33 << 20} {
		d, ctx := open(t, newRoot(), ""), t.Context()
		_, err := store.Client.PutObject(ctx, &sdk.PutObjectInput{
			Bucket: new(peers.S3Bucket), Key: keyIn(d, "a"), Body: bytes.NewReader(make([]byte, size)), Metadata: map[string]string{"job": "7"},
			ContentType: new("text/csv"), ContentDisposition: new("attachment"), CacheControl: new("no-store"), Tagging: new("keep=7%20years%2B"),
		})
		d.Must(err)
		d.Must(d.W.Rename(ctx, d.At("a"), d.At("b")))
		head, err := store.Client.HeadObject(ctx, &sdk.HeadObjectInput{Bucket: new(peers.S3Bucket), Key: keyIn(d, "b")})
		d.Must(err)
		tags, err := store.Client.GetObjectTagging(ctx, &sdk.GetObjectTaggingInput{Bucket: new(peers.S3Bucket), Key: keyIn(d, "b")})
		d.Must(err)
		got := []string{head.Metadata["job"], aws.ToString(head.ContentType), aws.ToString(head.ContentDisposition), aws.ToString(head.CacheControl)}
		for _, tag := range tags.TagSet {
			got = append(got, *tag.Key, *tag.Value)
		}
		if want := []string{"7", "text/csv", "attachment", "no-store", "keep", "7 years+"}; !slices.Equal(got, want) {
			t.Errorf("%d bytes: got %q, want %q", size, got, want)
		}
	}
}

func TestFailuresNeverReadAsMissing(t *testing.T) {
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	check := func(d fstest.Dir, text string) {
		t.Helper()
		_, stating := d.W.Stat(t.Context(), d.At("t"))
		_, opening := d.W.Open(t.Context(), d.At("t"))
		for _, err := range []error{stating, opening, d.W.RemoveAll(t.Context(), d.At("t"))} {
			d.FailsOtherThan(err, fs.ErrNotExist)
		}
		wantError(t, stating, text)
	}
	check(open(t, "s3://no-such-bucket/w", ""), "NoSuchBucket")
	check(open(t, newRoot(), peers.NoS3), "S3 is unavailable")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
	check(open(t, newRoot(), ""), "SignatureDoesNotMatch")
}

// proxy returns an endpoint whose handler may pass a request on to the store.
func proxy(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, store http.Handler)) string {
	target, _ := url.Parse(store.Endpoint)
	forward := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, forward) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAWriteWhoseReplyIsLostSucceeds(t *testing.T) {
	var lost atomic.Bool
	d := open(t, newRoot(), proxy(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/file") && !lost.Swap(true) {
			store.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		store.ServeHTTP(w, r)
	}))
	if d.Write("file", "x"); d.Read("file") != "x" || !lost.Load() {
		t.Errorf("the file holds %q, and a reply was lost: %t", d.Read("file"), lost.Load())
	}
}

func TestACopyThatLandsLateIsStillRemoved(t *testing.T) {
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	var landing sync.WaitGroup
	d := open(t, newRoot(), proxy(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Header.Get("X-Amz-Copy-Source") != "" {
			late := r.Clone(t.Context())
			landing.Go(func() {
				time.Sleep(500 * time.Millisecond)
				store.ServeHTTP(httptest.NewRecorder(), late)
			})
			panic(http.ErrAbortHandler)
		}
		store.ServeHTTP(w, r)
	}))
	put(d, "a", "x")
	transfers := []warehouse.Transfer{{From: d.At("a"), To: d.At("b"), Stamp: 7}}
	_, err := d.W.Copy(t.Context(), transfers)
	wantError(t, err, "S3 is unavailable")
	d.Must(d.W.RemoveCopies(t.Context(), transfers))
	landing.Wait()
	wantObjects(d, "a")
}

func TestABucketIsFoundInAnotherRegion(t *testing.T) {
	d := open(t, newRoot(), proxy(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
			store.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		w.WriteHeader(http.StatusMovedPermanently)
	}))
	d.Write("file", "x")
	wantObjects(d, "file")
}
