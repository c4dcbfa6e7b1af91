package train

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/internal/atomicfile"
	"github.com/orient/orient/models"
)

// CheckpointKind is the Kind of a checkpoint's file.
const CheckpointKind = "checkpoint"

// identity is what makes two runs the same run. The device, the threads and
// the ranks are not part of it, so a run may resume elsewhere.
type identity struct {
	Data     string            `json:"data"`  // a digest of the rows and targets
	Start    string            `json:"start"` // a digest of the starting weights
	Settings map[string]string `json:"settings"`
}

type checkpointDescription struct {
	Identity identity `json:"identity"`
	standing
}

func (r *run) identify(name string) {
	data, o := r.job.Data, r.job.Optimizer
	rates := fmt.Sprint(r.Rate)
	if o.Rates != nil {
		rates += fmt.Sprint(" times ", o.Rates)
	}
	r.identity = identity{
		Data:  digest(data.X) + digest(data.Targets) + digest(data.Labels),
		Start: digest(r.job.Weights),
		Settings: map[string]string{
			"model": name, "validation rows": fmt.Sprint(len(r.validation)), "off target": fmt.Sprint(data.Off),
			"optimizer": o.Method.String(), "learning rate": rates, "momentum": fmt.Sprint(o.Beta1),
			"weight decay": fmt.Sprint(o.Decays), "batch": fmt.Sprint(r.job.Batch), "epochs": fmt.Sprint(r.steps / r.stepsPerEpoch),
			"patience": fmt.Sprint(r.Patience), "seed": fmt.Sprint(r.Seed),
		},
	}
}

func digest[E float32 | int32](numbers []E) string {
	h := sha256.New()
	var bytes []byte
	for chunk := range slices.Chunk(numbers, 1<<14) {
		bytes, _ = binary.Append(bytes[:0], binary.LittleEndian, chunk) // cannot fail for these types
		h.Write(bytes)
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:12])
}

// differences names what a checkpoint's run had otherwise.
func (now identity) differences(then identity) (list []string) {
	for name, value := range now.Settings {
		if then.Settings[name] != value {
			list = append(list, fmt.Sprintf("%s %s, not %s", name, then.Settings[name], value))
		}
	}
	slices.Sort(list)
	if now.Data != then.Data {
		return []string{"other data"}
	}
	if now.Start != then.Start && list == nil {
		return []string{"other starting weights"}
	}
	return list
}

// begin puts the run at its start, or where its checkpoint left it.
func (r *run) begin() error {
	r.clock, r.savedAt = time.Now(), time.Now()
	if r.Resume {
		if err := r.resume(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if r.saves() {
		if err := atomicfile.Check(r.Checkpoint); err != nil {
			return err
		}
	}
	if r.Ranks != nil {
		if err := r.agree(); err != nil {
			return err
		}
	}
	if len(r.validation) > 0 && len(r.History) == 0 {
		return r.finishEpoch()
	}
	return nil
}

func (r *run) saves() bool { return r.Checkpoint != "" && (r.Ranks == nil || r.Ranks.Rank() == 0) }

func (r *run) checkpoint() error {
	if !r.saves() {
		return nil
	}
	if err := r.collect(); err != nil {
		return err
	}
	state, err := r.engine.State()
	if err != nil {
		return err
	}
	if !models.Finite(state.Weights) {
		return r.diverged("a weight")
	}
	f := models.NewFile(CheckpointKind)
	for name, tensor := range r.tensors(&state) {
		models.Put(f, name, *tensor, len(*tensor))
	}
	err = f.Save(r.Checkpoint, checkpointDescription{r.identity, r.standing})
	r.savedAt = time.Now()
	return err
}

// tensors names what a checkpoint stores.
func (r *run) tensors(state *graph.State) map[string]*[]float32 {
	tensors := map[string]*[]float32{"weights": &state.Weights, "m": &state.M, "v": &state.V}
	if len(r.validation) > 0 {
		tensors["best"] = &r.best
	}
	return tensors
}

func (r *run) resume() error {
	f, err := models.ReadFile(r.Checkpoint)
	if err != nil {
		return err
	}
	var saved checkpointDescription
	if err := f.Describe(CheckpointKind, &saved); err != nil {
		return err
	}
	if list := r.identity.differences(saved.Identity); list != nil {
		return fmt.Errorf("the checkpoint %s is from a run with %s; repeat that run's command, or use another file",
			r.Checkpoint, strings.Join(list, "; "))
	}
	r.standing = saved.standing
	state := graph.State{Step: r.Step}
	for name, tensor := range r.tensors(&state) {
		if *tensor, _, err = models.Get[float32](f, name, 1); err != nil {
			return err
		}
	}
	if err := errors.Join(r.checkStanding(), state.Check(len(r.job.Weights))); err != nil {
		return f.Damaged(err)
	}
	r.notice(fmt.Sprintf("resuming at step %d of %d", r.Step, r.steps))
	for _, e := range r.History {
		if r.OnEpoch != nil {
			r.OnEpoch(e)
		}
	}
	return r.engine.Restore(state)
}

func (r *run) checkStanding() error {
	sound := r.Step <= r.steps
	if sound && len(r.validation) > 0 {
		sound = len(r.best) == len(r.job.Weights) && r.Best >= 0 && r.Best < len(r.History) &&
			r.History[r.Best].ValidationLoss != nil && (r.History[r.Best].ValidationAccuracy != nil) == (r.job.Data.Labels != nil)
	}
	if !sound {
		return errors.New("its record of the run is inconsistent")
	}
	return nil
}
