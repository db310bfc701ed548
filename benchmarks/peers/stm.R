# Fit and effects with stm's defaults, each timed in processor seconds.
suppressPackageStartupMessages(library(stm))
settings <- as.numeric(commandArgs(trailingOnly = TRUE))
K <- settings[1]; seed <- settings[2]

counts <- as(Matrix::readMM("counts.mtx"), "CsparseMatrix")
documents <- readCorpus(as.matrix(counts), type = "dtm")$documents
vocabulary <- as.character(seq_len(ncol(counts)))
posts <- read.csv("posts.csv", stringsAsFactors = TRUE)

seconds <- function(work) sum(system.time(work)[c("user.self", "sys.self")])
fitting <- seconds(model <- stm(
  documents, vocabulary, K, prevalence = ~ rating + s(day), data = posts, seed = seed, verbose = FALSE
))
effects <- seconds(regressions <- summary(estimateEffect(~ rating + s(day), model, posts)))

save_matrix <- function(x, name) write.table(x, name, row.names = FALSE, col.names = FALSE)
save_matrix(c(fitting, effects), "seconds.txt")
save_matrix(exp(model$beta$logbeta[[1]]), "topics.txt")
save_matrix(t(sapply(regressions$tables, function(table) table["ratingLiberal", 1:2])), "rating.txt")
