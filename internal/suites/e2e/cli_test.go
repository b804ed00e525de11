package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/testaws"
	"github.com/penstock/penstock/shared/pipeline/deployed"
)

// laptop runs the real CLI against the stack. Its config names a warehouse that isn't there.
type laptop struct {
	t                      *testing.T
	program, dir, endpoint string
}

func (s *stack) laptop(t *testing.T) laptop {
	l := laptop{t: t, dir: t.TempDir(), endpoint: s.serveOperator(t)}
	l.program = filepath.Join(l.dir, "penstock")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", l.program, "./cmd/penstock")
	build.Dir = testaws.Root()
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	settings := tables + "warehouse: {url: 'postgres://nobody@127.0.0.1:1/none'}"
	require.NoError(t, os.WriteFile(filepath.Join(l.dir, "penstock.yaml"), []byte(settings), 0o600))
	return l
}

// run requires an exit status, and gives all that was printed.
func (l laptop) run(status int, arguments ...string) string {
	l.t.Helper()
	command := exec.CommandContext(l.t.Context(), l.program, arguments...)
	command.Dir, command.Env = l.dir, append(os.Environ(), "AWS_ENDPOINT_URL="+l.endpoint, "AWS_ENDPOINT_URL_S3="+l.endpoint, "AWS_REGION="+testaws.Region)
	output, _ := command.CombinedOutput()
	require.Equal(l.t, status, command.ProcessState.ExitCode(), "%s", output)
	return string(output)
}

// serveOperator is AWS for a person: the stack's outputs, its upkeep function, and all of S3.
func (s *stack) serveOperator(t *testing.T) (endpoint string) {
	const unusedQueue = "http://127.0.0.1:1/123456789012/unused"
	outputs := map[string]string{deployed.OutputQueueURL: unusedQueue, deployed.OutputDeadLetterQueueURL: unusedQueue}
	for _, key := range []string{deployed.OutputSource, deployed.OutputStateBucket, deployed.OutputUpkeepFunction} {
		outputs[key] = s.Output(key)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<DescribeStacksResponse><DescribeStacksResult><Stacks><member><Outputs>")
		for key, value := range outputs {
			fmt.Fprintf(w, "<member><OutputKey>%s</OutputKey><OutputValue>%s</OutputValue></member>", key, value)
		}
		fmt.Fprint(w, "</Outputs></member></Stacks></DescribeStacksResult></DescribeStacksResponse>")
	})
	mux.HandleFunc("POST /2015-03-31/functions/{name}/invocations", func(w http.ResponseWriter, r *http.Request) {
		payload, _ := io.ReadAll(r.Body) // a payload that is cut short fails the function
		reply, failure := s.Function("upkeep").Invoke(payload)
		if failure != nil {
			t.Errorf("the upkeep function failed: %v", failure)
		}
		_, _ = w.Write(reply) // the CLI reports a missing one
	})
	s3, err := url.Parse(s.S3.URL)
	require.NoError(t, err)
	mux.Handle("/", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(s3)
		r.Out.Header.Del("Authorization") // the stand-in has no policy for a person
	}})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}
