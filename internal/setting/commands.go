package setting

// Names of settings that several commands take together.
const (
	Reading = " label ignore use text missing format delimiter decimal dates quote encoding header no-header skip sheet "
	Device  = " device threads kernels tf32 no-cublas "
	// Start chooses the classifier that training starts from, but for its widths.
	Start     = " init layers planes activation beta "
	Optimizer = " epochs steps sparse batch optimizer momentum weight-decay dropout noise seed "
	// Mirror is for every command that makes autoencoders.
	Mirror = " test arch activation standardise " + Reading + Optimizer + Device

	// oneRun is for the commands that train one network and keep it.
	oneRun = " from perturb lr validation patience out report metrics checkpoint checkpoint-every resume distributed "
)

// Of names the settings of each command that makes a model. They are that command's flags, what a sweep of it may
// vary, and what the record of its run may hold.
var Of = map[string]string{
	"train":      "test importance single arch loss class-weight" + Reading + Start + Optimizer + oneRun + Device,
	"autoencode": "init beta effort" + Mirror + oneRun,
	"hierarchy":  "depth branches beta lr out" + Mirror,
	"construct": "test from layers activation beta seed planes complete method max-planes prune regions " +
		"out planes-out report importance threads" + Reading,
	"sofic reduce": "test out" + Reading,
	"import":       "columns classes label activation out",
}
