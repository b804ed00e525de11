package testaws

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Function is a Lambda function: as many processes as it has invocations at once, kept warm after.
type Function struct {
	account *Account
	name    string
	arn     string
	path    string
	asset   string
	env     []string
	policy  Policy

	mu        sync.Mutex
	timeout   time.Duration
	all, idle []*sandbox
	billed    time.Duration
	// running counts the invocations under way, and concurrency, unless zero, bounds them.
	running, concurrency int
}

// Failure is an invocation's error, by the name that Step Functions sees.
type Failure struct {
	Name    string `json:"errorType"`
	Message string `json:"errorMessage"`
}

func (f *Failure) Error() string { return f.Name + ": " + f.Message }

func newFunction(a *Account, resource Resource, executables string) *Function {
	p := Decode[struct {
		Role                string
		Timeout, MemorySize int
		Environment         struct{ Variables map[string]string }
	}](a.t, resource.Properties)
	f := &Function{
		account: a, arn: resource.ARN(), asset: a.Asset(resource), policy: a.Policy(p.Role),
		timeout: time.Duration(p.Timeout) * time.Second,
	}
	built, _ := filepath.Glob(filepath.Join(executables, "*"))
	for _, path := range built {
		if name := strings.TrimSuffix(filepath.Base(path), ".exe"); strings.Contains(resource.Name(), name) {
			f.name, f.path = name, path
		}
	}
	if f.path == "" {
		a.t.Fatalf("%s has no executable for %s", executables, resource.ID)
	}
	f.env = []string{
		"LAMBDA_TASK_ROOT=" + f.asset, "TMPDIR=" + a.t.TempDir(), "AWS_REGION=" + Region,
		"AWS_LAMBDA_FUNCTION_MEMORY_SIZE=" + strconv.Itoa(p.MemorySize),
		"AWS_ACCESS_KEY_ID=" + f.name, "AWS_SECRET_ACCESS_KEY=test", "AWS_ENDPOINT_URL=" + a.S3.URL,
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
	for name, value := range p.Environment.Variables {
		if strings.HasPrefix(name, "AWS_ENDPOINT_URL") {
			a.t.Fatalf("%s would call %s: the rig runs only stacks without VPC endpoints", f.name, value)
		}
		f.env = append(f.env, name+"="+value)
	}
	return f
}

// SetTimeout replaces the template's time-out, and returns the one before.
func (f *Function) SetTimeout(timeout time.Duration) time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.timeout, timeout = timeout, f.timeout
	return timeout
}

// SetEnv sets a variable, and ends the processes that lack it.
func (f *Function) SetEnv(name, value string) {
	f.mu.Lock()
	f.env = append(f.env, name+"="+value) // the last one counts
	f.mu.Unlock()
	f.Kill()
}

// SetConcurrency has Lambda refuse an invocation while so many are under way. Zero is no limit.
func (f *Function) SetConcurrency(most int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.concurrency = most
}

// Billed is how long all the function's invocations have taken.
func (f *Function) Billed() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.billed
}

// Kill ends the function's processes at once, as running out of memory does.
func (f *Function) Kill() {
	f.mu.Lock()
	doomed := f.all
	f.all, f.idle = nil, nil
	f.mu.Unlock()
	for _, s := range doomed {
		s.kill()
	}
}

// Invoke runs the function once.
func (f *Function) Invoke(payload []byte) ([]byte, *Failure) {
	s, timeout, failure := f.take()
	if failure != nil {
		return nil, failure
	}
	started := time.Now()
	result, failure := s.invoke(payload, timeout)
	if failure != nil {
		fmt.Fprintln(f.account.logs, f.name, "failed:", failure)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.billed += time.Since(started)
	f.running--
	select {
	case <-s.exited:
	default:
		if slices.Contains(f.all, s) {
			f.idle = append(f.idle, s)
		}
	}
	return result, failure
}

func (f *Function) take() (*sandbox, time.Duration, *Failure) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.concurrency > 0 && f.running == f.concurrency {
		return nil, 0, &Failure{"Lambda.TooManyRequestsException", "Rate Exceeded."}
	}
	if len(f.idle) == 0 {
		s, err := startSandbox(f)
		if err != nil {
			return nil, 0, &Failure{"Runtime.InvalidEntrypoint", err.Error()}
		}
		f.all, f.idle = append(f.all, s), append(f.idle, s)
	}
	s := f.idle[0]
	f.idle = f.idle[1:]
	f.running++
	return s, f.timeout, nil
}

// sandbox is one process, and the runtime API that it polls.
type sandbox struct {
	process *os.Process
	work    chan invocation
	replies chan reply
	exited  chan struct{}
}

type invocation struct {
	payload  []byte
	deadline time.Time
}

type reply struct {
	body   []byte
	failed bool
}

func startSandbox(f *Function) (*sandbox, error) {
	s := &sandbox{work: make(chan invocation, 1), replies: make(chan reply, 1), exited: make(chan struct{})}
	api := http.NewServeMux()
	api.HandleFunc("GET /2018-06-01/runtime/invocation/next", func(w http.ResponseWriter, r *http.Request) {
		select {
		case next := <-s.work:
			w.Header().Set("Lambda-Runtime-Aws-Request-Id", rand.Text())
			w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(next.deadline.UnixMilli(), 10))
			w.Header().Set("Lambda-Runtime-Invoked-Function-Arn", f.arn)
			_, _ = w.Write(next.payload) // if the process has gone, invoke sees it exit
		case <-r.Context().Done():
		}
	})
	api.HandleFunc("POST /2018-06-01/runtime/invocation/{id}/{outcome}", func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			s.replies <- reply{body, r.PathValue("outcome") == "error"}
		}
		w.WriteHeader(http.StatusAccepted)
	})
	server := httptest.NewServer(api)

	command := exec.Command(f.path)
	command.Dir = f.asset
	command.Env = append(slices.Clone(f.env), "AWS_LAMBDA_RUNTIME_API="+server.Listener.Addr().String())
	command.Stdout, command.Stderr = f.account.logs, f.account.logs
	if err := command.Start(); err != nil {
		server.Close()
		return nil, err
	}
	s.process = command.Process
	go func() {
		_ = command.Wait() // any exit is reported as Runtime.ExitError
		server.Close()
		close(s.exited)
	}()
	return s, nil
}

func (s *sandbox) invoke(payload []byte, timeout time.Duration) ([]byte, *Failure) {
	s.work <- invocation{payload, time.Now().Add(timeout)}
	select {
	case r := <-s.replies:
		if !r.failed {
			return r.body, nil
		}
		failure := &Failure{}
		if err := json.Unmarshal(r.body, failure); err != nil {
			return nil, &Failure{"Lambda.Unknown", string(r.body)}
		}
		return nil, failure
	case <-s.exited:
		return nil, &Failure{"Runtime.ExitError", "Runtime exited with error: signal: killed"}
	case <-time.After(timeout):
		s.kill()
		return nil, &Failure{"Sandbox.Timedout", fmt.Sprintf("Task timed out after %.2f seconds", timeout.Seconds())}
	}
}

func (s *sandbox) kill() {
	_ = s.process.Kill() // it may have exited already
	<-s.exited
}
