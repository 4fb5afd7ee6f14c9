"""The two papers' test accuracies, in percent, for the corpora that they used."""

PAPER_A = "Ilias, Askounis and Psarras (manual transcripts)"
PAPER_B = "Pan, Shi, Zhang and Lu (recognised transcripts)"
BASELINE = "the challenge's organisers"
PUBLISHED = {
    "adress": {
        "tfn": (86.25, PAPER_A),
        "tfn_text_image": (84.58, PAPER_A),
        "tfn_text_acoustic": (82.50, PAPER_A),
        "words": (85.42, PAPER_B),
        "words_chars": (85.42, PAPER_B),
        "acoustic": (73.25, PAPER_B),
        "acoustic_demographics": (79.12, PAPER_B),
        "swin_bert": (85.42, PAPER_B),
        "baseline": (75.00, BASELINE),
    },
    "adresso": {
        "words": (84.51, PAPER_B),
        "words_chars": (85.92, PAPER_B),
        "acoustic": (76.01, PAPER_B),
        "swin_bert": (87.32, PAPER_B),
        "baseline": (78.87, BASELINE),
    },
}
