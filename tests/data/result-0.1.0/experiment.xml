<?xml version="1.0"?>
<HPCToolkitExperiment version="2.2">
<Header n="t.csv"/>
<SecCallPathProfile i="0" n="t.csv">
<SecHeader>
<MetricTable>
<Metric i="0" n="misses (I)" v="final" t="inclusive" partner="1" show="1" show-percent="1"/>
<Metric i="1" n="misses (E)" v="final" t="exclusive" partner="0" show="1" show-percent="1"/>
</MetricTable>
<MetricDBTable>
<MetricDB i="0" n="misses (I)" t="inclusive" partner="1" db-glob="1.*.metric-db" db-id="0" db-num-metrics="2" db-header-sz="32"/>
<MetricDB i="1" n="misses (E)" t="exclusive" partner="0" db-glob="1.*.metric-db" db-id="1" db-num-metrics="2" db-header-sz="32"/>
</MetricDBTable>
<LoadModuleTable>
<LoadModule i="2" n="&lt;program&gt;"/>
</LoadModuleTable>
<FileTable>
<File i="3" n="./src/tmp/demo/a.c"/>
</FileTable>
<ProcedureTable>
<Procedure i="4" n=""/>
<Procedure i="5" n="&lt;inline&gt;"/>
<Procedure i="6" n="&lt;unknown procedure&gt;"/>
</ProcedureTable>
</SecHeader>
<SecCallPathProfileData>
<M n="0" v="5"/>
<PF i="2" s="6" l="0" lm="2" f="3" n="6"><M n="0" v="5"/><M n="1" v="5"/>
<S i="3" s="7" l="3"><M n="0" v="5"/><M n="1" v="5"/>
</S>
</PF>
</SecCallPathProfileData>
</SecCallPathProfile>
</HPCToolkitExperiment>
