"""The LSTM-CRF: network, CRF, saving and scripting."""
