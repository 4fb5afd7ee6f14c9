stages:
  ingest:
    desc: Read the corpus, and report all of its faults at once.
    cmd: python -m stages.ingest
    params: [corpus]
    deps:
      - ${corpus.path}
      - stages/ingest.py
      - src/cogspeech/corpus
    outs:
      - artifacts/corpus: {persist: true}

  validate:
    desc: Check all of params.yaml against the corpus. Slow stages wait for its constant output.
    cmd: python -m stages.validate
    params:
      - params.yaml:
    deps:
      - artifacts/corpus
      - stages/validate.py
      - src/cogspeech/params.py
      - src/cogspeech/training/specs.py
    outs:
      - artifacts/valid

  extract:
    foreach: # extractor: the code that it needs beside its own module
      transcript: asr
      image: spectrogram.py
      mel: spectrogram.py
      egemaps: __init__.py
    do:
      desc: One HDF5 file a recording, from the store if anyone has computed it before.
      cmd: python -m stages.extract ${key}
      params:
        - ${key}
      deps:
        - artifacts/valid
        - artifacts/corpus/recordings.json
        - constraints.txt
        - stages/extract.py
        - src/cogspeech/corpus/audio.py
        - src/cogspeech/corpus/repairs.py
        - src/cogspeech/corpus/voice.py
        - src/cogspeech/features/${key}.py
        - src/cogspeech/features/${item}
        - src/cogspeech/features/extractors.py
        - src/cogspeech/features/feature.py
        - src/cogspeech/features/files.py
        - src/cogspeech/features/materialise.py
        - src/cogspeech/features/source.py
        - src/cogspeech/runtime/kernels.py
        - src/cogspeech/runtime/pretrained.py
      outs:
        - artifacts/features/${key}: {persist: true}

  embed:
    foreach:
      text: {of: transcript, param: text}
      image: {of: image, param: encoders.image}
      mel: {of: mel, param: encoders.acoustic_quick}
    do:
      desc: The frozen encoders' outputs, for the systems that the quick recipe trains.
      cmd: python -m stages.embed ${key}
      params:
        - recipe
        - systems
        - settings
        - ${item.param}
      deps:
        - artifacts/valid
        - artifacts/corpus
        - artifacts/features/${item.of}
        - constraints.txt
        - stages/embed.py
        - src/cogspeech/features/feature.py
        - src/cogspeech/features/files.py
        - src/cogspeech/features/materialise.py
        - src/cogspeech/runtime/kernels.py
        - src/cogspeech/features
        - src/cogspeech/systems
        - src/cogspeech/runtime
        - src/cogspeech/runtime/pretrained.py
        - src/cogspeech/training
      outs:
        - artifacts/embeddings/${key}: {persist: true}

  split:
    desc: Folds by speaker, the same for every system and seed.
    cmd: python -m stages.split
    params: [split]
    deps:
      - artifacts/valid
      - artifacts/corpus/labels.json
      - artifacts/corpus/summary.json
      - stages/split.py
      - src/cogspeech/training/splits.py
    outs:
      - artifacts/splits.json

  plan:
    desc: For each system, one file that changes exactly when its settings, inputs, labels or folds do.
    cmd: python -m stages.plan
    params: [corpus, transcript, image, mel, egemaps, recipe, systems, text, encoders, split, train, settings, evaluate]
    deps:
      - artifacts/corpus
      - artifacts/features
      - artifacts/embeddings
      - artifacts/splits.json
      - stages/plan.py
      - src/cogspeech/training
    outs:
      - artifacts/plans

  train:
    foreach: # system: what it waits for beside its plan. One that is not in `systems` does nothing.
      control_majority: &alone {first: valid, second: splits.json}
      control_duration: *alone
      control_demographics: *alone
      control_silence: *alone
      control_tfidf: *alone
      egemaps: *alone
      measures: *alone
      tfn: *alone
      tfn_text_image: *alone
      tfn_text_acoustic: *alone
      words: *alone
      words_chars: *alone
      acoustic: *alone
      acoustic_demographics: *alone
      swin_bert: {first: fits/acoustic, second: fits/acoustic_demographics}
    do:
      desc: Every seed and fold of one system.
      cmd: python -m stages.train ${key}
      deps:
        - artifacts/plans/${key}.json
        - artifacts/${item.first}
        - artifacts/${item.second}
        - constraints.txt
        - stages/train.py
        - src/cogspeech/hardware.py
        - src/cogspeech/runtime/kernels.py
        - src/cogspeech/features
        - src/cogspeech/systems
        - src/cogspeech/runtime
        - src/cogspeech/runtime/pretrained.py
        - src/cogspeech/training
      outs:
        - artifacts/fits/${key}: {persist: true}

  evaluate:
    desc: Scores, intervals and comparisons. What goes to metrics/ holds nothing about one person.
    cmd: python -m stages.evaluate
    params:
      - params.yaml:
    deps:
      - artifacts/corpus
      - artifacts/plans
      - artifacts/fits
      - stages/evaluate.py
      - src/cogspeech
    metrics:
      - metrics/scores.json: {cache: false}
    plots:
      - metrics/plots/loss: {cache: false, x: epoch, y: loss}
      - metrics/plots/roc: {cache: false, x: false_positive_rate, y: true_positive_rate}
      - metrics/plots/confusion: {cache: false, x: predicted, y: actual, template: confusion}
    outs:
      - metrics/results.json: {cache: false}
      - metrics/results.md: {cache: false}
      - metrics/results.tex: {cache: false}
      - artifacts/scored.h5

  report:
    desc: One HTML page, and the table of results.
    cmd: python -m stages.report
    deps:
      - artifacts/corpus
      - artifacts/features/transcript
      - artifacts/plans
      - artifacts/fits
      - artifacts/scored.h5
      - metrics/results.json
      - stages/report.py
      - src/cogspeech/evaluation
      - src/cogspeech/reporting
    outs:
      - artifacts/report/index.html
    plots:
      - artifacts/report/tsne.png
