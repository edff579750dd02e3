"""Everyday words of scientific prose that terminologies happen to list as names, in their normal form."""

STOP_WORDS = frozenset(
    """
    a about above acid act action active acute addition adult after age agent ago aid aim air all alpha also among an
    analysis and animal antibody antigen application are area arm as assay at atom attack author axis back base be bed
    been before best beta between big binding block blood body box brain bridge but by camp can care carrier case cell
    chain channel chemical child chronic class clear clinical cold common complex complication compound condition
    control core cost could data day death delta did diet disease disorder do dose drug dye each early effect element
    end enzyme er era error event exposure face fact factor fall family far fast fat feed female few fish fit flow
    food for form free from function gamma gap gas gene get glass great group growth had hand has have he head heart
    her high his hormone how ii iii illness impact in index indicator inhibitor injury into ion is it its iv key kit
    label large last lead led left lesion level ligand light like line link liver long low lung main major male man
    many map mark marker mass max may mean medicine met metal method min minor mix model molecule more most name
    near net new no none nor normal not novel now of off old on once one only open or other our out over pace page
    pair part past patient per period pharmaceutical phase plant plasma point pool process protein race radical
    range rank rate ratio ray receptor recurrence red region relapse rest result ring risk role run salt sample
    scale score screen sex she sign signal simple site size skin so soft solution spatial specie stage state step
    stop strain stress study sub such sum surface symptom syndrome system tag tail task term test than that the
    their them then there these they this those three time tip to top total trial tube two type unit unknown up us
    use value via vs was water way we well were what when which while white who will with wound year yes yet
    """.split()  # noqa: SIM905
)
