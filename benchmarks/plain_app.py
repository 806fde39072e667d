"""The peer of the load test: Fitboard's first screen for King County, written the usual way."""

from pathlib import Path

import numpy as np
import pandas as pd
import plotly.express as px
import statsmodels.api as sm
import streamlit as st


@st.cache_data
def sales() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parents[1] / "datasets" / "king_county.csv", dtype={"zipcode": str})


frame = sales()
features = st.sidebar.multiselect("Features", frame.columns.drop("price"), ["sqft_living"])
X = sm.add_constant(pd.get_dummies(frame[features], drop_first=True).astype(float))
order = np.random.RandomState(0).permutation(len(frame))
train, validation, _ = np.split(order, [int(0.6 * len(frame)), int(0.8 * len(frame))])
fit = sm.OLS(frame["price"].iloc[train], X.iloc[train]).fit()
shown = pd.concat(
    pd.DataFrame({"part": part, "actual": frame["price"].iloc[rows], "fitted": fit.predict(X.iloc[rows])})
    for part, rows in (("train", train), ("validation", validation))
).assign(residual=lambda rows: rows["actual"] - rows["fitted"])

held = shown[shown["part"] == "validation"]
mse = (held["residual"] ** 2).mean()
scores = {
    "RMSE": mse**0.5,
    "MAE": held["residual"].abs().mean(),
    "R²": 1 - mse / held["actual"].var(ddof=0),
    "MSE": mse,
}
for column, (name, score) in zip(st.columns(4), scores.items(), strict=True):
    column.metric(name, f"{score:,.3f}")
st.plotly_chart(px.scatter(shown, "fitted", "residual", color="part"))
st.plotly_chart(px.scatter(shown, "actual", "fitted", color="part"))
