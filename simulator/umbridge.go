package simulator

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/guard"
)

// UMBridge is the route through a server of the UM-Bridge protocol, version 1.0.
// The variables fill the model's input vectors in order, and its output vectors,
// end to end, are the outputs. Constants, derived values and the seed go in the
// request's config.
type UMBridge struct {
	URL   string
	Model string // optional if the server has only one
}

func (u UMBridge) name() string {
	address, _ := url.Parse(strings.TrimRight(u.URL, "/")) // connect has accepted it
	address.User, address.RawQuery = nil, ""               // they may hold secrets
	return fmt.Sprintf("UM-Bridge model %s at %s", u.Model, address)
}

func (u UMBridge) connect(ctx context.Context, config *Config) (runner, error) {
	address, err := url.Parse(u.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, nestquad.BadInput("a UM-Bridge address must look like http://localhost:4242")
	}
	config.Jobs = cmp.Or(config.Jobs, 1)
	s := &server{address: address, model: u.Model, config: config, client: http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: config.Jobs},
	}}
	defer s.client.CloseIdleConnections()
	if err := cmp.Or(s.findModel(ctx), ctx.Err()); err != nil {
		return nil, err
	}
	config.Route = UMBridge{u.URL, s.model}
	return s, s.checkSizes(ctx)
}

type server struct {
	address *url.URL
	model   string
	config  *Config
	client  http.Client

	inputSizes, outputSizes []int
}

type umRequest struct {
	Name   string             `json:"name"`
	Input  [][]float64        `json:"input,omitempty"`
	Config map[string]float64 `json:"config,omitzero"`
}

// A umReply has the fields of every reply that we ask for.
type umReply struct {
	ProtocolVersion         float64
	Models                  []string
	Support                 struct{ Evaluate bool }
	InputSizes, OutputSizes []int
	Output                  [][]*float64 // the C++ server writes NaN as null
	Error                   *struct{ Type, Message string }
}

// ask puts a question about the model, as opposed to an evaluation.
func (s *server) ask(ctx context.Context, path string, request *umRequest) (*umReply, error) {
	const patience = 10 * time.Minute // a load balancer may queue even these behind a cluster's jobs
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, _, err := s.call(ctx, path, request, min(s.config.Retries, 2), nil)
	if err != nil {
		return nil, fmt.Errorf("asking the UM-Bridge server %s for /%s: %w", s.address.Host, path, err)
	}
	return reply, nil
}

func (s *server) findModel(ctx context.Context) error {
	info, err := s.ask(ctx, "Info", nil)
	if err != nil {
		return err
	}
	if info.ProtocolVersion != 1 {
		return nestquad.BadInput("the server speaks version %v of the UM-Bridge protocol; nestquad speaks 1.0", info.ProtocolVersion)
	}
	if s.model == "" && len(info.Models) == 1 {
		s.model = info.Models[0]
	}
	if !slices.Contains(info.Models, s.model) {
		return nestquad.BadInput("the UM-Bridge server has no model %q; name one of %q", s.model, info.Models)
	}
	if info, err = s.ask(ctx, "ModelInfo", &umRequest{Name: s.model}); err == nil && !info.Support.Evaluate {
		return nestquad.BadInput("the UM-Bridge model %q does not support Evaluate", s.model)
	}
	return err
}

func (s *server) checkSizes(ctx context.Context) error {
	model, request := s.config.Model, &umRequest{Name: s.model, Config: map[string]float64{}}
	for _, c := range model.Constants {
		request.Config[c.Name] = c.Value
	}
	inputs, err := s.ask(ctx, "InputSizes", request)
	if err != nil {
		return err
	}
	outputs, err := s.ask(ctx, "OutputSizes", request)
	if err != nil {
		return err
	}
	s.inputSizes, s.outputSizes = inputs.InputSizes, outputs.OutputSizes
	return cmp.Or(s.match(s.inputSizes, "inputs", "variables", model.Variables), s.match(s.outputSizes, "outputs", "outputs", model.Outputs))
}

func (s *server) match(sizes []int, theirs, ours string, names []string) error {
	total := 0
	for _, size := range sizes {
		total += min(size, len(names)+1)
	}
	if total != len(names) || slices.Min(sizes) < 0 {
		return nestquad.BadInput("the UM-Bridge model %q has %s of sizes %v, which must add up to the number of %s, %d: %s",
			s.model, theirs, sizes, ours, len(names), strings.Join(names, ", "))
	}
	return nil
}

func (s *server) run(ctx context.Context, b *batch) error {
	if err := b.planAll(ctx); err != nil {
		return err
	}
	defer s.client.CloseIdleConnections()
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(b.config.Jobs)
	for rows := range slices.Chunk(b.rows, 1) {
		if running.Err() != nil {
			break
		}
		group.Go(guard.Task(func() error { return s.evaluate(running, b, rows) }))
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// evaluate records one row: the protocol has no batches.
func (s *server) evaluate(ctx context.Context, b *batch, one []row) error {
	request := &umRequest{Name: s.model, Config: map[string]float64{}}
	values := b.inputs(one).RawRowView(0)
	for _, size := range s.inputSizes {
		request.Input, values = append(request.Input, values[:size]), values[size:]
	}
	for k, name := range b.columns[len(b.columns)-len(values):] {
		request.Config[name] = values[k]
	}
	reply, tries, err := s.call(ctx, "Evaluate", request, s.config.Retries, func(err error, _ time.Duration) { b.noteRetry(err) })
	if err == nil {
		values, err = s.flatten(reply.Output)
	}
	if err != nil {
		return cmp.Or[error](ctx.Err(), b.failure(chunk{one, tries - 1}, &fault{cause: err}))
	}
	return b.record(idsOf(one), mat.NewDense(1, len(values), values))
}

func (s *server) flatten(vectors [][]*float64) (values []float64, err error) {
	if !slices.EqualFunc(vectors, s.outputSizes, func(vector []*float64, size int) bool { return len(vector) == size }) {
		return nil, fmt.Errorf("its output does not have the sizes %v that it declared", s.outputSizes)
	}
	for k, value := range slices.Concat(vectors...) {
		if value == nil {
			return nil, nestquad.BadInput("its output %s is null, not a finite number", s.config.Model.Outputs[k])
		}
		values = append(values, *value)
	}
	return values, nil
}

// call makes a request, and repeats it at growing intervals while that may help.
func (s *server) call(ctx context.Context, path string, request *umRequest, retries int, retrying backoff.Notify) (reply *umReply, tries int, err error) {
	method, body := http.MethodGet, []byte(nil)
	if request != nil {
		method = http.MethodPost
		if body, err = json.Marshal(request); err != nil {
			return nil, 0, nestquad.BadInput("UM-Bridge can carry only finite numbers: %w", err)
		}
	}
	waits := backoff.NewExponentialBackOff()
	waits.Multiplier = 2
	reply, err = backoff.Retry(ctx, func() (*umReply, error) {
		tries++
		return s.exchange(ctx, method, path, body)
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(uint(retries)+1), backoff.WithMaxElapsedTime(0), backoff.WithNotify(retrying))
	return reply, tries, backoff.LastError(err)
}

func (s *server) exchange(ctx context.Context, method, path string, body []byte) (*umReply, error) {
	ctx, cancel := s.config.limit(ctx)
	defer cancel(nil)
	request, err := http.NewRequestWithContext(ctx, method, s.address.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the address, which may hold a secret
	}
	defer response.Body.Close() //nolint:errcheck // only read
	const longestReply = 16 << 20
	text, err := io.ReadAll(io.LimitReader(response.Body, longestReply))
	if err != nil {
		return nil, err
	}
	return decodeReply(response.StatusCode, text)
}

func decodeReply(status int, text []byte) (*umReply, error) {
	var reply umReply
	err := json.Unmarshal(text, &reply)
	switch {
	case reply.Error != nil:
		err = fmt.Errorf("status %d, %.*s", status, shownBytes, printable(reply.Error.Type+": "+reply.Error.Message))
	case status != http.StatusOK:
		err = fmt.Errorf("status %d, %.200q", status, text)
	case err != nil: // as when the Python server writes nan
		err = nestquad.BadInput("its reply is not JSON with finite numbers: %.200q", text)
	default:
		return &reply, nil
	}
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return nil, err
	}
	return nil, backoff.Permanent(err)
}
