<?xml version="1.0" encoding="utf-8"?>
<!-- Every record here is invented for bioner's example. The PMIDs, the journal and the findings are not real. -->
<PubmedArticleSet>
<PubmedArticle><MedlineCitation><PMID Version="1">990000001</PMID><Article>
  <Journal><JournalIssue><PubDate><Year>2024</Year></PubDate></JournalIssue><Title>Invented Examples</Title></Journal>
  <ArticleTitle>Metformin and the risk of lactic acidosis in patients with chronic kidney disease.</ArticleTitle>
  <Abstract>
    <AbstractText Label="BACKGROUND">Metformin is often withheld from patients with chronic kidney disease (CKD) for fear of lactic acidosis.</AbstractText>
    <AbstractText Label="METHODS">We followed an invented cohort with type 2 diabetes and CKD, treated with metformin or with glipizide.</AbstractText>
    <AbstractText Label="RESULTS">Serum lactate did not differ between the groups. Hypoglycemia was more common with glipizide.</AbstractText>
  </Abstract>
  <Language>eng</Language>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000002</PMID><Article>
  <Journal><JournalIssue><PubDate><Year>2023</Year></PubDate></JournalIssue><Title>Invented Examples</Title></Journal>
  <ArticleTitle>Loss of <i>BRCA1</i> makes MCF-7 and HeLa cells sensitive to olaparib.</ArticleTitle>
  <Abstract><AbstractText>Human breast cancer cells that lack <i>BRCA1</i> depend on PARP1 to repair their DNA. In this invented study, olaparib and cisplatin raised the levels of p53 and caspase-3 in MCF-7 cells. Tumors in mice shrank within three weeks (Fig. 2).</AbstractText></Abstract>
  <Language>eng</Language>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000003</PMID><Article>
  <Journal><JournalIssue><PubDate><MedlineDate>2022 Nov-Dec</MedlineDate></PubDate></JournalIssue><Title>Invented Examples</Title></Journal>
  <ArticleTitle>Dexamethasone lowers TNF-α and IL-6 in rats with <i>Escherichia coli</i> sepsis.</ArticleTitle>
  <Abstract><AbstractText>Rats infected with <i>E. coli</i> developed fever and hypotension. Dexamethasone blunted the release of TNF-α, IL-6 and nitric oxide, and reduced the H<sub>2</sub>O<sub>2</sub> made by RAW 264.7 cells. These results are invented.</AbstractText></Abstract>
  <Language>eng</Language>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000004</PMID><Article>
  <Journal><JournalIssue><PubDate><Year>2025</Year></PubDate></JournalIssue><Title>Invented Examples</Title></Journal>
  <ArticleTitle>Donepezil, APOE and memory loss in Alzheimer's disease.</ArticleTitle>
  <Abstract><AbstractText>Alzheimer's disease (AD) is the commonest cause of dementia. In an invented trial, donepezil inhibited acetylcholinesterase equally in women and men with AD, whatever their APOE genotype. Memantine added little, and nausea was the commonest complaint.</AbstractText></Abstract>
  <Language>eng</Language>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000005</PMID><Article>
  <Journal><JournalIssue><PubDate><Year>1987</Year></PubDate></JournalIssue><Title>Invented Examples</Title></Journal>
  <ArticleTitle>Aspirin-induced asthma: an invented letter with no abstract.</ArticleTitle>
  <Language>eng</Language>
</Article></MedlineCitation></PubmedArticle>
</PubmedArticleSet>
