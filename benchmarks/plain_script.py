"""The script that most people write: `train DATA MODEL`, or `predict MODEL [TEXT]`."""

import csv
import sys

import joblib
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

if sys.argv[1] == "train":
    names = ["label", "text"]
    data = pd.read_csv(sys.argv[2], sep="\t", names=names, quoting=csv.QUOTE_NONE, na_filter=False)
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(data.text, data.label)
    joblib.dump(model, sys.argv[3])
else:
    probabilities = joblib.load(sys.argv[2]).predict_proba(sys.argv[3:] or sys.stdin)[:, 1]
    sys.stdout.writelines(f"{'spam' if p >= 0.5 else 'ham'}\t{p:.6f}\n" for p in probabilities)
