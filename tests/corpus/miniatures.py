"""Invented miniatures of the restricted corpora, with the traps that the real ones are known to have."""

import itertools

from tests.corpus.test_transcripts import chat
from tests.sounds import voice, write_audio

_seeds = itertools.count(1000)
SAID = "*INV:\ttell me . {0_500}\n*PAR:\t&uh the boy [/] boy\n\tfalls . [+ exc] {500_1700}\n%mor:\tn|boy ."


def files(root, audio, texts):
    for name in audio:
        write_audio(root / name, voice(next(_seeds), 2))
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def adress(root):
    train, test = "train-zip/ADReSS-IS2020-data/train", "test-zip/ADReSS-IS2020-data/test"
    people = {"S901": "cc", "S902": "cc", "S903": "cd", "S904": "cd"}
    return files(
        root,
        [f"{train}/Full_wave_enhanced_audio/{group}/{id}.wav" for id, group in people.items()]
        + [f"{train}/Normalised_audio-chunks/cc/S901-1-0-900.wav"]
        + [f"{test}/full_wave_enhanced_audio /{id}.wav" for id in ("S951", "S952")],
        {f"{train}/transcription/{group}/{id}.cha": chat(SAID) for id, group in people.items()}
        | {f"{test}/transcription/{id}.cha": chat(SAID, group="") for id in ("S951", "S952")}
        | {
            f"{train}/cc_meta_data.txt": "ID   ; age; gender ;mmse\nS901 ; 68 ; male ; NA\nS902 ; 61 ; female ; 29\n",
            f"{train}/cd_meta_data.txt": "ID   ; age; gender ;mmse\nS903 ; 70 ; female ; 11\nS904 ; 75 ; male ; 18\n",
            f"{test}/meta_data.txt": "ID   ; age; gender\nS951 ; 66 ; female\nS952 ; 72 ; 0\n",
            f"{test}/test_results.txt": "ID   ; Prediction\nS951 ; 1\nS952 ; 0\n",
            "README.txt": "The ID of each file is its name.\n",
            "renamed labels.txt": "ID   ; age; gender; Label ; mmse\nS951 ; 66 ; 1 ; 0 ; 30\nS952 ; 72 ; 0 ; 1 ; 14\n",
        },
    )


def adresso(root):
    train, test = "ADReSSo21/diagnosis/train", "other/ADReSSo21/diagnosis/test-dist"
    people = {"adrso901": "ad", "adrso902": "ad", "adrso903": "ad", "adrso904": "cn", "adrso905": "cn"}
    header = '"","speaker","begin","end"\n'
    both = header + '"1","INV",0,400\n"2","PAR",400,1200\n"3","PAR",1000,9000\n'
    scores = "".join(f'"{n}","{id}",{20 + n},"{dx}"\n' for n, (id, dx) in enumerate(people.items()))
    return files(
        root,
        [f"{train}/audio/{group}/{id}.wav" for id, group in people.items()]
        + [f"{test}/audio/adrsdt91.wav", f"{test}/audio/adrsdt92.wav"]
        + ["ADReSSo21/progression/train/audio/decline/adrsp901.wav"],
        {f"{train}/segmentation/{group}/{id}.csv": both for id, group in people.items()}
        | {
            f"{test}/segmentation/adrsdt91.csv": header + '"1","INV",500,1000\n',
            f"{test}/segmentation/adrsdt92.csv": both,
            f"{train}/adresso-train-mmse-scores.csv": '"","adressfname","mmse","dx"\n' + scores,
            f"{test}/test_results_task1.csv": "ID,Prediction\nadrsdt91,1\nadrsdt92,0\n",
            "task1.csv": "ID,Dx\nadrsdt91,Control\nadrsdt92,ProbableAD\n",
            "task2.csv": "ID,MMSE\nadrsdt91,30\nadrsdt92,NA\n",
            "dx-mmse.csv": "adressfname,sid,age,gender\nadrso901,7,70,male\nadrso902,7,71,male\nadrso903,8,66,female\n"
            "adrso904,9,60,female\nadrso905,10,64,male\nadrso999,11,80,male\n",
        },
    )


def pitt(root):
    visits = {"Control/901-0": "Control", "Control/901-1": "Control", "Dementia/902-0": "ProbableAD"}
    visits |= {"Dementia/903-0": "MCI", "Dementia/904-2": "", "Dementia/905-0": "Control"}
    return files(
        root,
        [f"media/{name}.mp3" for name in visits] + ["media/Dementia/fluency/902-0.mp3"],
        {
            f"Pitt/{name.replace('/', '/cookie/')}.cha": chat(
                SAID, group, "70;06.", "male", "" if "905" in name else "25"
            )
            for name, group in visits.items()
        }
        | {"Pitt/Dementia/fluency/902-0.cha": chat("*PAR:\tcat dog .")},
    )


def adress_m(root):
    return files(
        root,
        ["train/adrso901.mp3", "train/adrso902.mp3", "test-gr/madrs901.wav", "sample/madrs801.wav"],
        {
            "training-groundtruth.csv": "adressfname,age,gender,educ,dx,mmse\n"
            "adrso901,70,female,12,Control,29\nadrso902,74,male,NA,ProbableAD,NA\n",
            "test-gr-groundtruth.csv": "addressfname,age,gender,educ,dx,mmse\nmadrs901,81,Female,6,ProbableAD,20\n",
            "sample-gr-groundtruth.csv": "addressfname,age,gender,educ,dx,mmse\nmadrs801,70,male,6,Control,29\n",
        },
    )


def taukadial(root):
    return files(
        root,
        [f"TAUKADIAL-24/train/taukdial-{name}.wav" for name in ("901-1", "901-2", "902-1")]
        + ["b/test/taukdial-903-1.wav"],
        {
            "TAUKADIAL-24/train/groundtruth.csv": "tkdname,age,sex,mmse,dx\ntaukdial-901-1.wav,72,F,29,NC\n"
            "taukdial-901-2.wav,72,F,29,NC\ntaukdial-902-1.wav,80,M,24,MCI\n",
            "testgroundtruth.csv": "tkdname;mmse;dx\ntaukdial-903-1.wav;26;MCI\n",
            "b/test/meta_test.csv": "tkdname;age;sex\ntaukdial-903-1.wav;69;M\n",
        },
    )


def process(root):
    return files(
        root,
        [f"Process-rec-{n}/Process-rec-{n}__{task}.wav" for n in (901, 902, 903, 904) for task in ("CTD", "PFT")],
        {
            "dem-info.csv": "Record-ID,TrainOrDev,Class,Gender,Age,Converted-MMSE\n"
            "Process-rec-901,train,HC,female,66*,29\n"
            "Process-rec-902,train,MCI,male,71,\nProcess-rec-903,train,Dementia,male,80,21.0\n"
            "Process-rec-904,dev,HC,other,59,30\n"
        },
    )
