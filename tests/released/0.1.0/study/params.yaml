corpus:
  channel: null
  classes: null
  columns: {}
  exclude: []
  language: null
  layout: auto
  participant_only: false
  path: data/clinic
  positive: null
  target: label
  test_labels: null
egemaps: {sample_rate: 16000}
encoders: {acoustic_paper: TINY/htsat, acoustic_quick: 
    TINY/swin, image: TINY/swin}
ensembles: {}
evaluate: {cv: auto, test: auto}
image: {bands: 224, hop: 1024, n_fft: 2048, sample_rate: 22050, size: 32}
mel: {fmax_hz: 14000, fmin_hz: 50}
recipe: quick
settings:
  egemaps: {c: 1.0}
  swin_bert: {chars: false, demographics: true}
split: {folds: 2, repeats: 1, seed: 0}
systems: [egemaps, measures, tfn_text_acoustic, words_chars, 
    acoustic_demographics, swin_bert]
text: {model: TINY/bert, pauses: false, source: asr}
train: {batch_size: null, epochs: 2, keep_all_seeds: false, lr: 0.003, seeds: 1}
transcript: {language: en, model: TINY/wav2vec2, overlap_s: 
    1.5, window_s: 20}
