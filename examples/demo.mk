# The settings of `make demo`. For your own data, copy this file to config.mk and edit it.
SRC_LANG = en
TGT_LANG = es
SRC = $(WORK)/corpus/train.en
TGT = $(WORK)/corpus/train.es
DEV_SRC = $(WORK)/corpus/dev.en
DEV_REF = $(WORK)/corpus/dev.es
INPUT = $(WORK)/corpus/test.en
REF = $(WORK)/corpus/test.es
